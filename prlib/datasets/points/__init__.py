"""Load point sets from tables, scripts and array files."""
