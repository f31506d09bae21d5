"""Find names and other spans in a text, or give each word a tag."""
