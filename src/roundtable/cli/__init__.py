"""The command line: parses, calls the API and shows events."""
