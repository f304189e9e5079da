"""Commands: a sparse vote on each word and phrase gives their frames and arguments."""
