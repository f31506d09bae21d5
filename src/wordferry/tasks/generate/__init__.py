"""Language models: continue and answer prompts, and learn from plain text or records."""
