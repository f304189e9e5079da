"""From a text to its dependency parse, and from the parse to trees."""
