"""The forms that a model's body can take, besides a plain network."""
