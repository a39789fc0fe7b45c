"""The table: asks seats and the person, publishes files, and journals all of it."""
