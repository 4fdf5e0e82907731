-- Times are Unix seconds.
CREATE TABLE alerts (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    source       TEXT NOT NULL,
    key          TEXT NOT NULL,
    level        TEXT NOT NULL,
    opened       INTEGER NOT NULL,
    seen         INTEGER NOT NULL,
    -- Zero while the problem lasts.
    closed       INTEGER NOT NULL DEFAULT 0,
    announced    INTEGER NOT NULL DEFAULT 0,
    investigated INTEGER NOT NULL DEFAULT 0,
    content      BLOB NOT NULL
) STRICT;
CREATE INDEX alerts_by_key ON alerts (source, key, id);
CREATE INDEX alerts_open ON alerts (id) WHERE closed = 0;

-- What the admins have yet to be told.
CREATE TABLE notices (
    id     INTEGER PRIMARY KEY,
    alert  INTEGER NOT NULL,
    event  TEXT NOT NULL,
    urgent INTEGER NOT NULL
) STRICT;

CREATE TABLE notification_settings (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    settings BLOB NOT NULL
) STRICT;
