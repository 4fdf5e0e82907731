-- Times are Unix seconds. Routines themselves are files.
CREATE TABLE routine_runs (
    name    TEXT PRIMARY KEY,
    -- Every scheduled time up to this one has been taken.
    claimed INTEGER NOT NULL DEFAULT 0,
    started INTEGER NOT NULL,
    status  TEXT NOT NULL,
    report  TEXT NOT NULL DEFAULT ''
) STRICT;

CREATE TABLE reminders (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    due     INTEGER NOT NULL,
    started INTEGER NOT NULL DEFAULT 0,
    content BLOB NOT NULL
) STRICT;
