"""Summaries: by a model that writes them, or by picking sentences."""
