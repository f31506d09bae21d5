"""From a recording to its words: by Whisper, or by a network that was trained with CTC."""
