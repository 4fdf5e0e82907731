-- Added plugins, and the cached manifests of those that ship with Pipe.
CREATE TABLE plugins (
    -- Never reused: it picks the uid that the plugin runs under.
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    name     TEXT NOT NULL UNIQUE,
    bundled  INTEGER NOT NULL,
    path     TEXT NOT NULL,
    size     INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    sha256   TEXT NOT NULL,
    manifest BLOB NOT NULL
) STRICT;

CREATE TABLE plugin_jobs (
    plugin   TEXT NOT NULL,
    job      TEXT NOT NULL,
    last_run INTEGER NOT NULL,
    PRIMARY KEY (plugin, job)
) STRICT;
