"""What is owed, and what it is likely to cost. Planning sends nothing and writes nothing."""
