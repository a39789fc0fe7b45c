"""Coming back to a finished run: with a question, or with a changed fact."""
