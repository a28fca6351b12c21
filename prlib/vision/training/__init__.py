"""Training of Haar cascades: samples, features, boosting and the mining of hard negatives."""
