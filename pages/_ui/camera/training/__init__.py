"""The view "Train": samples, the training job, its results, and the scores of detectors."""
