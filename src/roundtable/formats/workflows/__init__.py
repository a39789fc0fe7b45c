"""Brainstorm, specs and design: discussions that work through an agenda and leave documents."""
