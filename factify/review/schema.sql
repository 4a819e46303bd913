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

-- Derived from the records, so that the queue never has to replay them.
CREATE TABLE IF NOT EXISTS items (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    texts TEXT NOT NULL,
    name TEXT NOT NULL,
    excerpt TEXT NOT NULL,
    draw REAL NOT NULL,
    second_draw REAL NOT NULL,
    model_label TEXT NOT NULL,
    confidence REAL NOT NULL,
    status TEXT NOT NULL,
    label TEXT NOT NULL,
    only_voter TEXT NOT NULL,
    votes TEXT NOT NULL,
    skipped_by TEXT NOT NULL,
    audited_at REAL
);
CREATE INDEX IF NOT EXISTS items_by_texts ON items (texts);
CREATE INDEX IF NOT EXISTS items_by_doubt ON items (status, confidence);
CREATE INDEX IF NOT EXISTS items_by_class ON items (status, model_label, confidence);
CREATE INDEX IF NOT EXISTS items_at_random ON items (status, draw);
CREATE INDEX IF NOT EXISTS items_for_second ON items (second_draw) WHERE only_voter != '';
CREATE INDEX IF NOT EXISTS items_skipped ON items (status) WHERE skipped_by != '[]';

CREATE TABLE IF NOT EXISTS totals (status TEXT PRIMARY KEY, count INTEGER NOT NULL);
CREATE TRIGGER IF NOT EXISTS count_new AFTER INSERT ON items BEGIN
    INSERT INTO totals VALUES (new.status, 1) ON CONFLICT (status) DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER IF NOT EXISTS count_moved AFTER UPDATE OF status ON items BEGIN
    UPDATE totals SET count = count - 1 WHERE status = old.status;
    INSERT INTO totals VALUES (new.status, 1) ON CONFLICT (status) DO UPDATE SET count = count + 1;
END;

-- The one item that each reviewer has on screen. A decision must quote its ticket.
CREATE TABLE IF NOT EXISTS holds (
    reviewer TEXT PRIMARY KEY,
    item TEXT NOT NULL,
    ticket TEXT NOT NULL,
    order_name TEXT NOT NULL,
    status TEXT NOT NULL,
    until REAL NOT NULL
);
