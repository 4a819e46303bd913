-- Numbers are never used again, so that an index in memory can ask for what is newer than it is.
CREATE TABLE sources (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    fingerprint TEXT NOT NULL,
    title TEXT NOT NULL,
    url TEXT NOT NULL,
    date TEXT NOT NULL,
    rating TEXT NOT NULL,
    fact_check INTEGER,
    document TEXT NOT NULL
);

CREATE TABLE pictures (
    source INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    landmarks BLOB NOT NULL,
    jpeg BLOB NOT NULL
);

-- `signs` has a bit for each number of the vector. They are apart from it so that all can be loaded quickly.
CREATE TABLE passages (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    signs BLOB
);
CREATE INDEX passages_by_source ON passages (source);

CREATE TABLE passage_contents (
    passage INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    vector BLOB,
    text TEXT NOT NULL
);

-- The stems of each passage, under the passage's number, and how many passages hold each stem.
CREATE VIRTUAL TABLE words USING fts5(stems, tokenize = 'ascii');
CREATE TABLE stem_counts (stem TEXT PRIMARY KEY, passages INTEGER NOT NULL) WITHOUT ROWID;

-- The last change to each id, and the backup's file that holds it. An id with no source was removed.
CREATE TABLE changes (id TEXT PRIMARY KEY, at INTEGER NOT NULL, parcel TEXT);
CREATE INDEX changes_by_parcel ON changes (parcel);
CREATE TABLE parcels (name TEXT PRIMARY KEY);

CREATE TABLE totals (sources INTEGER NOT NULL, passages INTEGER NOT NULL, dropped INTEGER NOT NULL);
INSERT INTO totals VALUES (0, 0, 0);
