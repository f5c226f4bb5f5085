"""`/mcp`: the MCP server over Streamable HTTP."""
