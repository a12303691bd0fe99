"""The carrier's MCP server. A real one would be somebody else's program."""

from mcp.server import MCPServer

server = MCPServer("shipping")
PARCELS = {"A-1001": "delivered on Monday", "A-1002": "at the depot"}


@server.tool()
def track_parcel(order: str) -> str:
    """Say where the parcel of an order is."""
    return PARCELS.get(order, "unknown to the carrier")


if __name__ == "__main__":
    server.run()
