"""Vectors for sentences, and searches among them."""
