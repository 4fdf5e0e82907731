-- The tools of each MCP server, as JSON: as they were approved, and as last seen.
-- A row counts only while the server's settings have the hash in settings.
CREATE TABLE mcp_tools (
    server   TEXT PRIMARY KEY,
    settings TEXT NOT NULL,
    approved BLOB NOT NULL,
    seen     BLOB NOT NULL
) STRICT;
