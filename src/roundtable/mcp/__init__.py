"""Roundtable as an MCP server."""
