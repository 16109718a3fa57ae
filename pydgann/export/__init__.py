"""A model in other forms: C source with its size, text and pictures."""
