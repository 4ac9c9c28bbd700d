-- Training and evaluation jobs, in order of arrival. The queued ones are the queue.
CREATE TABLE jobs (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    state    TEXT NOT NULL,              -- queued, running, done, failed or cancelled
    attempts INTEGER NOT NULL DEFAULT 0, -- starts that neither ended nor were stopped cleanly
    record   TEXT NOT NULL               -- JSON, as GET /admin/jobs/{id} gives it
) STRICT;

-- Trained models. One whose record is NULL is still being written, and start-up sweeps it away.
CREATE TABLE versions (
    version INTEGER PRIMARY KEY AUTOINCREMENT,
    format  INTEGER NOT NULL,
    arrays  TEXT NOT NULL, -- JSON: the name, type and shape of each array, in stored order
    record  TEXT           -- JSON: model, options and figures
) STRICT;

-- The arrays of a version that are about nobody in particular, end to end, cut into chunks.
CREATE TABLE version_chunks (
    version  INTEGER NOT NULL,
    position INTEGER NOT NULL,
    checksum INTEGER NOT NULL, -- CRC-32 of bytes
    bytes    BLOB NOT NULL,
    PRIMARY KEY (version, position)
) STRICT;

-- All that a version knows about one user. Erasure deletes these rows.
CREATE TABLE version_users (
    version  INTEGER NOT NULL,
    user     INTEGER NOT NULL,
    position INTEGER NOT NULL, -- the user's row in the version's arrays
    checksum INTEGER NOT NULL,
    bytes    BLOB NOT NULL,
    PRIMARY KEY (version, user)
) STRICT;

-- Small facts about the server, as JSON: the active version, the split, the last model chosen.
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;
