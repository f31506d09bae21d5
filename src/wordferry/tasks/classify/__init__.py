"""Give a text its label, or its labels."""
