"""Start, resume, answer and read runs."""
