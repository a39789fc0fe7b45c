"""Configuration, text decoding, documents and quotation matching."""
