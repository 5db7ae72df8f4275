"""A benchmark that runs itself on GitHub: its scaffold, its refresh, its previews and its site."""
