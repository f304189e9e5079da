"""The explainer service: class probabilities in, explained decisions out."""
