"""Erasing a person's texts from everything that Likewise keeps."""
