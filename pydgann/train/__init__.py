"""The two trainers, and `fit` and `solve` on top of them."""
