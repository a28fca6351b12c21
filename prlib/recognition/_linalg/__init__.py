"""Linear algebra and solvers that several recognisers share."""
