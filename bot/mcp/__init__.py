"""The MCP server. Its tools are operations of the API, served at `/mcp` and over stdio."""
