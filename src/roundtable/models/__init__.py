"""One async interface over hosted, compatible, embedded and command models."""
