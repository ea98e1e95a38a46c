"""The MCP clients that a server can be held to."""

#: Gemini's rules hold only for clients that send its older `parameters` field.
DEFAULT_CLIENTS = ("claude", "openai", "cursor", "vscode")
CLIENTS = (*DEFAULT_CLIENTS, "gemini")
