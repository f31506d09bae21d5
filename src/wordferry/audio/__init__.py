"""Sound as samples: reading and writing it, its features, and where it has speech."""
