"""Personas: loading them, building them from documents, asking one, and adding to their memory."""
