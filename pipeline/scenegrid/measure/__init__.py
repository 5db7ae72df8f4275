"""Making the calls that are owed, within the budget, and filing the replies."""
