"""Put a question or a design before several language models."""
