"""Layout, widgets and session helpers that all labs share."""
