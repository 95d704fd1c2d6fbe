"""What `vectorize` and `guvectorize` return, and what the two share."""
