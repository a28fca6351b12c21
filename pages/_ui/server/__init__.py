"""The server side of a browser tab: its workspace, its connection and the app's own routes."""
