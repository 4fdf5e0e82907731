CREATE TABLE web_devices (
    id      TEXT PRIMARY KEY,
    sha256  TEXT NOT NULL UNIQUE,
    site    TEXT NOT NULL,
    role    TEXT NOT NULL,
    owner   TEXT NOT NULL,
    kind    TEXT NOT NULL,
    address TEXT NOT NULL,
    used    INTEGER NOT NULL
) STRICT;

CREATE TABLE web_messages (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    device   TEXT NOT NULL,
    -- revision grows with every post and edit, which is how a tab catches up.
    revision INTEGER NOT NULL,
    created  INTEGER NOT NULL,
    -- nonce is set on what the person wrote, so that sending again is harmless.
    nonce    TEXT,
    shown    BLOB NOT NULL,
    files    BLOB NOT NULL,
    UNIQUE (device, nonce)
) STRICT;

CREATE INDEX web_messages_by_revision ON web_messages (device, revision);

CREATE TRIGGER web_device_removed AFTER DELETE ON web_devices BEGIN
    DELETE FROM web_messages WHERE device = old.id;
END;
