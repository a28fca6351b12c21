"""Selection, upload and preview of the face data set."""
