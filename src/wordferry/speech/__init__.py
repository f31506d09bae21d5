"""Audio in and out, around a translator."""
