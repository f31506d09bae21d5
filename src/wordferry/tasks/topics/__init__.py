"""The topics of a collection of documents."""
