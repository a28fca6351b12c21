"""Checking of submitted reports. Submissions are untrusted: they are parsed, never executed."""
