-- secure_delete misses the copies that a row leaves as it moves between pages. So no row of
-- `cells` ever moves, and the tables that hold names are written afresh after an erasure.

CREATE TABLE IF NOT EXISTS upkeep (
    dead_bytes INTEGER NOT NULL,
    stale_names INTEGER NOT NULL,
    moved_cells INTEGER NOT NULL
);
INSERT INTO upkeep SELECT 0, 0, 0 WHERE NOT EXISTS (SELECT * FROM upkeep);

CREATE TABLE IF NOT EXISTS users (
    cohort TEXT NOT NULL,
    name TEXT NOT NULL,
    id INTEGER NOT NULL,
    PRIMARY KEY (cohort, name)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS heads (user INTEGER PRIMARY KEY, version TEXT NOT NULL, value BLOB);

-- Only ever appended to, and overwritten in place with zeros.
CREATE TABLE IF NOT EXISTS cells (id INTEGER PRIMARY KEY, value BLOB NOT NULL);

CREATE TABLE IF NOT EXISTS fields (
    user INTEGER NOT NULL,
    name TEXT NOT NULL,
    cell INTEGER NOT NULL,
    PRIMARY KEY (user, name)
) WITHOUT ROWID;

CREATE TRIGGER IF NOT EXISTS wipe AFTER DELETE ON fields BEGIN
    UPDATE cells SET value = zeroblob(length(value)) WHERE id = old.cell;
    UPDATE upkeep SET dead_bytes = dead_bytes + (SELECT length(value) FROM cells WHERE id = old.cell);
END;

CREATE TABLE IF NOT EXISTS entries (
    cohort TEXT NOT NULL,
    entry BLOB NOT NULL,
    user INTEGER NOT NULL,
    slot TEXT NOT NULL,
    PRIMARY KEY (cohort, entry),
    UNIQUE (user, slot)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS feed (
    cohort TEXT NOT NULL,
    position INTEGER NOT NULL,
    user INTEGER NOT NULL,
    entry BLOB NOT NULL,
    PRIMARY KEY (cohort, position)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS feed_by_user ON feed (user);

-- Every position that the feed has had, so that cursors survive erasures.
CREATE TABLE IF NOT EXISTS positions (position INTEGER PRIMARY KEY);

CREATE TABLE IF NOT EXISTS marks (mark TEXT PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID;
