"""A benchmark as a git repository: starting one, and seeing what an edit to it does."""
