"""A model as C: the header, and the forms that its code can take."""
