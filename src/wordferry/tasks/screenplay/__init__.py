"""A writer's assistant, on any language model."""
