"""A small MCP client: both handshakes, over stdio or Streamable HTTP.

The official SDK is not used, since it validates away the very faults that the claims look for,
and starts children and connections outside our limits.
"""
