"""The paper's network: a Nyström layer over all landmarks, explained by relevance propagation."""
