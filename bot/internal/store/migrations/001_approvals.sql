CREATE TABLE approvals (
    id           TEXT PRIMARY KEY,
    conversation TEXT NOT NULL,
    status       TEXT NOT NULL,
    request      BLOB NOT NULL,
    hash         TEXT NOT NULL,
    created      INTEGER NOT NULL,
    expires      INTEGER NOT NULL,
    decided_by   TEXT NOT NULL DEFAULT '',
    outcome      BLOB,
    -- Set once the conversation has been given the outcome.
    reported     INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX approvals_open ON approvals (conversation) WHERE reported = 0;
CREATE INDEX approvals_expiry ON approvals (expires);
