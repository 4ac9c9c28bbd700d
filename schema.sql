-- A new database. docs/storage.md explains the format. Times are microseconds since 1970.
--
-- One counter numbers every change, and the tables of data are keyed by it. So whoever holds the
-- data as of one number, be that none, catches up by applying the rows with higher numbers.

CREATE TABLE state (
    id            INTEGER PRIMARY KEY CHECK (id = 1),
    sequence      INTEGER NOT NULL, -- the highest number given
    data_sequence INTEGER NOT NULL, -- as of the last change to events, items or triples
    heartbeat     INTEGER NOT NULL, -- when the primary last wrote
    has_catalogue INTEGER NOT NULL, -- an items file has been imported
    event_types   TEXT NOT NULL,    -- as --event-types last gave them
    erasure_key   TEXT NOT NULL
) STRICT;
INSERT INTO state VALUES (1, 0, 0, 0, 0, '', hex(randomblob(32)));

-- Each start of a process that writes. A replica tells by the token that the file it follows was
-- restored from a backup, and has had another past since.
CREATE TABLE starts (
    sequence INTEGER PRIMARY KEY,
    token    INTEGER NOT NULL
) STRICT;

-- Names, numbered from 0 without gaps. Erasure overwrites a user's name with as many zero bytes,
-- which moves no row, and so leaves no copy behind in the free part of a page.
CREATE TABLE users     (id INTEGER PRIMARY KEY, name ANY NOT NULL) STRICT;
CREATE TABLE nodes     (id INTEGER PRIMARY KEY, name TEXT NOT NULL) STRICT;
CREATE TABLE relations (id INTEGER PRIMARY KEY, name TEXT NOT NULL) STRICT;
CREATE TABLE types     (id INTEGER PRIMARY KEY, name TEXT NOT NULL) STRICT;

-- An import reserves a range of numbers for its rows, which do not count until it is published.
-- Start-up sweeps away those that never were.
CREATE TABLE imports (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    kind      TEXT NOT NULL, -- events, items or triples
    first     INTEGER NOT NULL,
    last      INTEGER NOT NULL,
    published INTEGER        -- the number of the commit that showed it
) STRICT;

-- The events of one request, or a slice of an import. storage/database/packing.h gives the layout.
CREATE TABLE batches (
    sequence INTEGER PRIMARY KEY,
    arrived  INTEGER NOT NULL,
    events   BLOB NOT NULL
) STRICT;

-- The latest row about an item or a triple holds, even if it says that the thing is gone. Earlier
-- ones are deleted once it counts.
CREATE TABLE items (
    sequence INTEGER PRIMARY KEY,
    node     INTEGER NOT NULL,
    record   BLOB NOT NULL
) STRICT;
CREATE INDEX items_by_node ON items (node);

CREATE TABLE triples (
    sequence INTEGER PRIMARY KEY,
    head     INTEGER NOT NULL,
    relation INTEGER NOT NULL,
    tail     INTEGER NOT NULL,
    present  INTEGER NOT NULL
) STRICT;
CREATE INDEX triples_by_ends ON triples (head, relation, tail);

-- Changes to events that were stored before. The batches are rewritten at once, and these rows tell
-- a replica to do the same to the events it holds.
CREATE TABLE revisions (
    sequence  INTEGER PRIMARY KEY,
    user      INTEGER, -- erased, or merged when there is an into_user
    into_user INTEGER,
    selection BLOB     -- or else which events were deleted
) STRICT;

-- What keeps an erased user's old events from being imported again.
CREATE TABLE erasures (
    sequence INTEGER PRIMARY KEY,
    digest   TEXT NOT NULL, -- HMAC-SHA-256 of the name, under state.erasure_key
    time     INTEGER NOT NULL
) STRICT;

-- Training and evaluation jobs, in order of arrival. The queued ones are the queue.
CREATE TABLE jobs (
    id     INTEGER PRIMARY KEY,
    record TEXT NOT NULL -- JSON, as GET /admin/jobs/{id} gives it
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
