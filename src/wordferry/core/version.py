"""The release number, in one place."""

VERSION = "0.3.0"
