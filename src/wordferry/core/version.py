"""The release number, in one place."""

VERSION = "0.4.0"
