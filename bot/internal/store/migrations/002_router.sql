-- Messages received, kept to recognise redeliveries and to survive a crash.
CREATE TABLE inbound (
    id       INTEGER PRIMARY KEY,
    event    TEXT NOT NULL UNIQUE,
    received INTEGER NOT NULL,
    -- NULL once the message has been handled.
    message  BLOB,
    started  INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX inbound_open ON inbound (id) WHERE message IS NOT NULL;
CREATE INDEX inbound_age ON inbound (received);

CREATE TABLE buttons (
    id      TEXT PRIMARY KEY,
    command TEXT NOT NULL,
    created INTEGER NOT NULL
) STRICT;
CREATE INDEX buttons_age ON buttons (created);

-- Slash commands that wait for an approval.
CREATE TABLE continuations (
    approval TEXT PRIMARY KEY,
    command  TEXT NOT NULL,
    state    BLOB
) STRICT;

CREATE TABLE directories (
    conversation TEXT PRIMARY KEY,
    dir          TEXT NOT NULL
) STRICT;
