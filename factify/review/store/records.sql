CREATE TABLE IF NOT EXISTS records (
    seq INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    item TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    at REAL NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS records_of_item ON records (item, at);
CREATE INDEX IF NOT EXISTS records_of_reviewer ON records (kind, reviewer, at);
CREATE INDEX IF NOT EXISTS records_in_time ON records (at);
CREATE TRIGGER IF NOT EXISTS records_stay BEFORE UPDATE ON records BEGIN SELECT RAISE(ABORT, 'append only'); END;
CREATE TRIGGER IF NOT EXISTS records_last BEFORE DELETE ON records BEGIN SELECT RAISE(ABORT, 'append only'); END;

-- The file of the backup that holds each record; NULL until it is copied.
CREATE TABLE IF NOT EXISTS copies (seq INTEGER PRIMARY KEY, file TEXT);
CREATE INDEX IF NOT EXISTS copies_by_file ON copies (file);
