"""Finding a text's neighbours among the landmarks, compiled."""
