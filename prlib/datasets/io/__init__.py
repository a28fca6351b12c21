"""File formats and input sources, shared by the face loader and the point loader."""
