"""The way from a request to a trained model folder, for any task. `task.py` says what a task adds to it."""
