"""A model for people to read: its summary, its formulas and its picture."""
