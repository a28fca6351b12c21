"""Transport of camera frames between the browser and the server: JPEG messages and WebRTC."""
