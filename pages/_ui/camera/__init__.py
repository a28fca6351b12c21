"""The session state and views of the camera page."""
