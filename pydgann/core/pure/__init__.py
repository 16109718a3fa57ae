"""The Python twin of csrc/: the same files and function names, and the same numbers."""
