"""The views that explain the recognisers: subspace analysis and single prediction."""
