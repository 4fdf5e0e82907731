-- What the agent remembers. A conversation has one slot for its history, one
-- for notes that await its next turn, and one for each named worker.
CREATE TABLE histories (
    conversation TEXT NOT NULL,
    slot         TEXT NOT NULL,
    updated      INTEGER NOT NULL,
    content      BLOB NOT NULL,
    PRIMARY KEY (conversation, slot)
) STRICT;
CREATE INDEX histories_age ON histories (updated);

CREATE TABLE model_usage (
    -- The server's local date, as in 2026-12-25.
    day      TEXT NOT NULL,
    model    TEXT NOT NULL,
    requests INTEGER NOT NULL,
    input    INTEGER NOT NULL,
    output   INTEGER NOT NULL,
    dollars  REAL NOT NULL,
    PRIMARY KEY (day, model)
) STRICT;

-- The provider chosen with /providers. It holds only while the configuration
-- still says what it said then.
CREATE TABLE model_choice (
    id         INTEGER PRIMARY KEY CHECK (id = 1),
    provider   TEXT NOT NULL,
    model      TEXT NOT NULL,
    configured TEXT NOT NULL
) STRICT;
