"""Independent answers to one question: the baseline that a discussion has to beat."""
