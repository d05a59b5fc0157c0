CREATE TABLE IF NOT EXISTS store (identity TEXT NOT NULL);
INSERT INTO store SELECT lower(hex(randomblob(8))) WHERE NOT EXISTS (SELECT * FROM store);

CREATE TABLE IF NOT EXISTS users (
    id INTEGER PRIMARY KEY,
    cohort TEXT NOT NULL,
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    UNIQUE (cohort, name)
);

CREATE TABLE IF NOT EXISTS fields (
    user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    name TEXT NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (user, name)
);

CREATE TABLE IF NOT EXISTS entries (
    cohort TEXT NOT NULL,
    entry BLOB NOT NULL,
    user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (cohort, entry)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS entries_by_user ON entries (user);

-- AUTOINCREMENT never reuses an erased position, so cursors survive erasures.
CREATE TABLE IF NOT EXISTS feed (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    cohort TEXT NOT NULL,
    user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    entry BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS feed_by_cohort ON feed (cohort, position);
CREATE INDEX IF NOT EXISTS feed_by_user ON feed (user);
