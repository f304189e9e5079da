"""Training the sparse network: only its word vectors are fitted, and then its confidence."""
