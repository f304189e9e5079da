"""Training the paper's dense network."""
