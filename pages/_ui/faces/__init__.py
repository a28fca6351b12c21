"""Components of the face recognition page."""
