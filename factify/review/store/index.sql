-- All of this is derived from the records, so that the queue never has to replay them. An upgrade builds it anew.
DROP TABLE IF EXISTS items;
DROP TABLE IF EXISTS totals;
DROP TABLE IF EXISTS lookup;
DROP TABLE IF EXISTS words;
DROP TABLE IF EXISTS holds;

CREATE TABLE items (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    added_at REAL NOT NULL,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL,
    excerpt TEXT NOT NULL,
    draw REAL NOT NULL,
    second_draw REAL NOT NULL,
    proposed TEXT NOT NULL,
    confidence REAL NOT NULL,
    origin TEXT NOT NULL,
    withheld INTEGER NOT NULL,
    judged_by TEXT NOT NULL,
    status TEXT NOT NULL,
    label TEXT NOT NULL,
    only_voter TEXT NOT NULL,
    votes TEXT NOT NULL,
    skipped_by TEXT NOT NULL,
    folded_notes TEXT NOT NULL,
    audited_at REAL
);
-- A restore brings items back in another order than they came in.
CREATE INDEX items_in_order ON items (added_at);
CREATE INDEX items_by_name ON items (folded_name);
CREATE INDEX items_by_doubt ON items (status, confidence);
CREATE INDEX items_by_class ON items (status, proposed, confidence);
CREATE INDEX items_at_random ON items (status, draw);
CREATE INDEX items_for_second ON items (second_draw) WHERE only_voter != '';
CREATE INDEX items_skipped ON items (status) WHERE skipped_by != '[]';

CREATE TABLE totals (status TEXT PRIMARY KEY, count INTEGER NOT NULL);
CREATE TRIGGER count_new AFTER INSERT ON items BEGIN
    INSERT INTO totals VALUES (new.status, 1) ON CONFLICT (status) DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER count_moved AFTER UPDATE OF status ON items BEGIN
    UPDATE totals SET count = count - 1 WHERE status = old.status;
    INSERT INTO totals VALUES (new.status, 1) ON CONFLICT (status) DO UPDATE SET count = count + 1;
END;

-- Finds the items that a row to be imported may be.
CREATE TABLE lookup (key INTEGER NOT NULL, number INTEGER NOT NULL, PRIMARY KEY (key, number)) WITHOUT ROWID;

-- Each item's words, under its number. Marks count as letters, or Devanagari words would fall apart.
CREATE VIRTUAL TABLE words USING fts5(
    text, content = '', tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M*'"
);

-- The one item that each reviewer has on screen. A decision must quote its ticket.
CREATE TABLE holds (
    reviewer TEXT PRIMARY KEY,
    item TEXT NOT NULL,
    ticket TEXT NOT NULL,
    order_name TEXT NOT NULL,
    settles INTEGER NOT NULL,
    until REAL NOT NULL
);
