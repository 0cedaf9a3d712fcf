"""The models that agents think with, and the Python functions and MCP servers that they call."""
