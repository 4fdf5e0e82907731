-- Messages that have not been delivered yet.
CREATE TABLE outbox (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    platform   TEXT NOT NULL,
    chat       TEXT NOT NULL,
    thread     TEXT NOT NULL,
    key        TEXT NOT NULL,
    message    BLOB NOT NULL,
    parts_sent INTEGER NOT NULL DEFAULT 0,
    created    INTEGER NOT NULL
) STRICT;

-- Where keyed messages ended up, so that they can be edited.
CREATE TABLE outbox_places (
    name    TEXT PRIMARY KEY,
    place   BLOB NOT NULL,
    updated INTEGER NOT NULL
) STRICT;
CREATE INDEX outbox_places_age ON outbox_places (updated);
