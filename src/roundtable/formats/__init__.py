"""The rules of each kind of run."""
