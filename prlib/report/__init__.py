"""Presentation of results: each lab's charts, tables and report, and their export to files."""
