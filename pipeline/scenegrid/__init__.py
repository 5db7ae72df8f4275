"""A benchmark of how well language models write fiction."""
