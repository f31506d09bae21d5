"""What the tasks share whose models read text and write none."""
