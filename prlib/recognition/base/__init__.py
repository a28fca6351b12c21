"""Abstract base classes of the recognisers."""
