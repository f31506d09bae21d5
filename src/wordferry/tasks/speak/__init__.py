"""From a text to speech: by a Piper voice, or by a small one that was trained here."""
