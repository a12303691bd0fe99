"""The tools of MCP servers. The `mcp` package is imported only by way of `background`."""
