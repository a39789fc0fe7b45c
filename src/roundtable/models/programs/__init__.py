"""Agent programs, and commands from the user's config, as models."""
