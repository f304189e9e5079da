-- The audit trail, in format 1. formats.py takes it from there to the present one.
CREATE TABLE results (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,  -- the order of arrival
    source TEXT NOT NULL UNIQUE,            -- with its timestamp, since a recreated topic repeats its offsets
    time REAL NOT NULL,
    confidence REAL
);
CREATE INDEX results_by_time ON results (time);

-- Apart from `results`, which searches scan.
CREATE TABLE bodies (
    seq INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
    text TEXT NOT NULL,
    tags TEXT NOT NULL,  -- a hashed word for each value that it can be looked up by
    key BLOB,
    json TEXT NOT NULL
);
CREATE VIRTUAL TABLE words USING fts5(text, tags, content=bodies, content_rowid=seq, tokenize='porter unicode61');
CREATE TRIGGER body_added AFTER INSERT ON bodies BEGIN
    INSERT INTO words (rowid, text, tags) VALUES (new.seq, new.text, new.tags);
END;
CREATE TRIGGER body_removed AFTER DELETE ON bodies BEGIN
    INSERT INTO words (words, rowid, text, tags) VALUES ('delete', old.seq, old.text, old.tags);
END;

CREATE TABLE feedback (
    id TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    time REAL NOT NULL,
    label TEXT,
    json TEXT NOT NULL
);
CREATE INDEX feedback_by_source ON feedback (source);

-- Kafka's offsets, committed with the rows that they cover.
CREATE TABLE positions (
    topic TEXT,
    part INTEGER,
    last INTEGER NOT NULL,
    stamp INTEGER NOT NULL,  -- of that record, by which a recreated topic is told
    PRIMARY KEY (topic, part)
);
