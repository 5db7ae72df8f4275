"""Working out which calls are owed, making them within the budget, and filing the replies."""
