"""Slow, obvious NumPy versions of every definition. All work on a full distance matrix."""
