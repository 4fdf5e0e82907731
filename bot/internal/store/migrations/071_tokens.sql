CREATE TABLE tokens (
    id      TEXT PRIMARY KEY,
    name    TEXT NOT NULL UNIQUE,
    role    TEXT NOT NULL,
    sha256  BLOB NOT NULL,
    created INTEGER NOT NULL
) STRICT;
