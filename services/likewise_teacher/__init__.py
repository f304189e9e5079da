"""The teacher: the one service that writes to the model store."""
