"""The stages of `RobustLDA`: preprocessing, feature extraction and the occlusion model."""
