"""The MCP server: tools over the REST API alone."""
