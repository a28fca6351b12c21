"""Scoring of a detector against the true boxes of annotated photos."""
