"""The inference service: kernel values in, class probabilities out."""
