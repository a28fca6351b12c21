"""Session state, controls, canvas and results of the linear classifier page."""
