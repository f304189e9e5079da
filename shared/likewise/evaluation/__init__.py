"""How well a model classifies labelled examples, and how well it says why."""
