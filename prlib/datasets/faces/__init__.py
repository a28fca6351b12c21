"""Load face sets from image files and array files."""
