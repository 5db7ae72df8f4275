"""The static site: pages in every language, made from a snapshot and built by MkDocs."""
