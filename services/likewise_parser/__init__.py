"""The parser service: requests in, dependency parses out."""
