"""Colours that the linear lab's charts and animation share."""

FOREGROUND_COLOUR = "#1d2530"
ERROR_COLOUR = "#dc3d4b"
