"""The audit trail's formats. A new file takes the same steps as an old one, from the first."""

import sqlite3
from pathlib import Path

from likewise.audit.facts import note_feedback, note_result, parts_hash
from likewise.audit.search import quotes_in, searchable, spaced
from likewise.core.messages import Decision, Feedback, Rejection
from likewise.privacy.marks import Mark

PAGE_BYTES = 8_192  # one of 4 KB would often hold a single result

MARKS = """
    -- The texts that must never be quoted, as hashes. The retention does not apply to them.
    CREATE TABLE marks (hash TEXT, masked TEXT, PRIMARY KEY (hash, masked)) WITHOUT ROWID;
    CREATE INDEX marks_by_masked ON marks (masked);
"""
SPACED = """
    CREATE TEMP TABLE unspaced AS SELECT seq FROM bodies WHERE text != spaced(text);
    INSERT INTO words (words, rowid, text, tags)
        SELECT 'delete', seq, text, tags FROM bodies WHERE seq IN unspaced;
    UPDATE bodies SET text = spaced(text) WHERE seq IN unspaced;
    INSERT INTO words (rowid, text, tags) SELECT seq, text, tags FROM bodies WHERE seq IN unspaced;
"""
QUOTES = """
    DROP TRIGGER body_added;
    DROP TRIGGER body_removed;
    DROP TABLE words;
    ALTER TABLE bodies ADD COLUMN quotes TEXT NOT NULL DEFAULT '';  -- the cited landmarks' texts
    UPDATE bodies SET quotes = quotes_in(json)
        WHERE seq IN (SELECT seq FROM results WHERE confidence NOT NULL);
    CREATE VIRTUAL TABLE words
        USING fts5(text, tags, quotes, content=bodies, content_rowid=seq, tokenize='porter unicode61');
    INSERT INTO words (words) VALUES ('rebuild');
    CREATE TRIGGER body_added AFTER INSERT ON bodies BEGIN
        INSERT INTO words (rowid, text, tags, quotes) VALUES (new.seq, new.text, new.tags, new.quotes);
    END;
    CREATE TRIGGER body_removed AFTER DELETE ON bodies BEGIN
        INSERT INTO words (words, rowid, text, tags, quotes)
            VALUES ('delete', old.seq, old.text, old.tags, old.quotes);
    END;
"""
CHANGES = """
    -- The teacher's receipts.
    CREATE TABLE changes (id TEXT PRIMARY KEY, time REAL NOT NULL, preview INT NOT NULL, json TEXT NOT NULL);
    -- How much of what the stores have forgotten is erased here. It has one row.
    CREATE TABLE erased (state TEXT NOT NULL);
    INSERT INTO erased VALUES ('');
"""
FACTS = """
    -- What many results have in common. A rejection has a code, and a decision a version.
    CREATE TABLE outcomes (
        id INTEGER PRIMARY KEY,
        model TEXT NOT NULL,
        version TEXT NOT NULL,
        labels TEXT NOT NULL,   -- as JSON
        decided TEXT NOT NULL,  -- the same, joined
        abstained INT NOT NULL,
        code TEXT NOT NULL,
        follow_up INT NOT NULL,
        UNIQUE (model, version, labels, decided, abstained, code, follow_up)
    );
    ALTER TABLE results ADD COLUMN outcome INT;
    ALTER TABLE results ADD COLUMN question TEXT;  -- a hash of the model's name, the text and the argument
    ALTER TABLE results ADD COLUMN behind TEXT;    -- a hash of the weightiest landmark's text
    DROP INDEX results_by_time;
    CREATE INDEX results_by_time ON results (time, outcome);

    ALTER TABLE feedback ADD COLUMN model TEXT;
    ALTER TABLE feedback ADD COLUMN labels TEXT;   -- the correct ones, joined
    ALTER TABLE feedback ADD COLUMN settles TEXT;  -- the question that it labels or dismisses
    CREATE INDEX corrections ON feedback (source, time, labels) WHERE labels NOT NULL;
    CREATE INDEX labels_given ON feedback (model, labels) WHERE labels NOT NULL;
    CREATE INDEX feedback_by_question ON feedback (settles) WHERE settles NOT NULL;
    CREATE INDEX feedback_by_time ON feedback (time);

    -- A mark names the decision that it was made on, so that taking it back leaves those made on others.
    ALTER TABLE marks RENAME TO earlier_marks;
    CREATE TABLE marks (hash TEXT, masked TEXT, source TEXT, PRIMARY KEY (hash, masked, source))
        WITHOUT ROWID;
    INSERT INTO marks SELECT hash, masked, '' FROM earlier_marks;
    DROP TABLE earlier_marks;
    CREATE INDEX marks_by_masked ON marks (masked);
"""
SHADOWS = """
    -- A shadow's decision has the source of the live one.
    CREATE TABLE shadows (
        model TEXT NOT NULL,
        version TEXT NOT NULL,
        source TEXT NOT NULL,
        time REAL NOT NULL,
        decided TEXT NOT NULL,
        abstained INT NOT NULL,
        json TEXT NOT NULL,
        UNIQUE (model, version, source)
    );
    CREATE INDEX shadows_by_time ON shadows (time);
"""
TOPIC_IDS = """
    ALTER TABLE positions DROP COLUMN stamp;
    ALTER TABLE positions ADD COLUMN topic_id TEXT;
    ALTER TABLE feedback DROP COLUMN label;
"""
PARENTS = """
    -- The groups that a decision is sure of. `alone` says that its label is not routed.
    CREATE TABLE parents (
        seq INT NOT NULL REFERENCES results ON DELETE CASCADE,
        parent TEXT NOT NULL,
        alone INT NOT NULL,
        PRIMARY KEY (seq, parent)
    ) WITHOUT ROWID;
"""
PARTS = """
    -- Of a command, a hash of its frames, roles and spans. Its label is only its first frame.
    ALTER TABLE results ADD COLUMN parts TEXT;
    ALTER TABLE shadows ADD COLUMN parts TEXT;
    ALTER TABLE feedback ADD COLUMN parts TEXT;
    UPDATE results SET parts = parts_hash(json) FROM bodies b
        WHERE b.seq = results.seq AND json_array_length(json, '$.frames');
    UPDATE shadows SET parts = parts_hash(json) WHERE json_array_length(json, '$.frames');
    DROP INDEX corrections;
    CREATE INDEX corrections ON feedback (source, time, labels, parts) WHERE labels NOT NULL;
    DROP INDEX labels_given;
    CREATE INDEX answers ON feedback (model, settles, time, labels) WHERE settles NOT NULL;
"""
SHADOWS_KEYS = """
    -- To be forgotten by. The live result, which has it too, may come later or never.
    ALTER TABLE shadows ADD COLUMN key BLOB;
    UPDATE shadows SET key = b.key FROM results r JOIN bodies b USING (seq)
        WHERE r.source = shadows.source AND b.key NOT NULL;
"""


def keep_mark(database: sqlite3.Connection, feedback: Feedback) -> None:
    if feedback.private:
        database.execute("INSERT OR IGNORE INTO marks VALUES (?, ?)", Mark.of(feedback.text))


def _create(database: sqlite3.Connection) -> None:
    database.execute(f"PRAGMA page_size = {PAGE_BYTES}")
    database.execute("PRAGMA journal_mode = WAL")
    database.executescript(f"BEGIN; {Path(__file__).with_name('schema.sql').read_text()}")


def _add_marks(database: sqlite3.Connection) -> None:
    database.executescript(f"BEGIN; {MARKS}")
    for (body,) in database.execute("SELECT json FROM feedback"):
        keep_mark(database, Feedback.model_validate_json(body))


def _space_words(database: sqlite3.Connection) -> None:
    """Index Chinese and Japanese by their characters."""
    database.create_function("spaced", 1, spaced)
    database.executescript(f"BEGIN; {SPACED}")


def _add_quotes_and_changes(database: sqlite3.Connection) -> None:
    database.create_function("quotes_in", 1, lambda body: quotes_in(Decision.model_validate_json(body)))
    database.executescript(f"BEGIN; {QUOTES} {CHANGES}")


def _add_facts(database: sqlite3.Connection) -> None:
    """A rejection that names no model is put down to the one with the most decisions."""
    database.executescript(f"BEGIN; {FACTS} {SHADOWS}")
    bodies = "SELECT seq, json FROM bodies WHERE json_type(json, '$.explanation') IS {} NULL"
    for seq, body in database.execute(bodies.format("NOT")):
        note_result(database, seq, Decision.model_validate_json(body), ())
    query = "SELECT model FROM results JOIN outcomes ON id = outcome GROUP BY model ORDER BY count(*) DESC"
    served = [name for (name,) in database.execute(query)]
    for seq, body in database.execute(bodies.format("")):
        note_result(database, seq, Rejection.model_validate_json(body), served)
    for source, body in database.execute("SELECT source, json FROM feedback ORDER BY time").fetchall():
        note_feedback(database, source, Feedback.model_validate_json(body))


def _add_topic_ids(database: sqlite3.Connection) -> None:
    database.executescript(f"BEGIN; {TOPIC_IDS}")


def _add_parents(database: sqlite3.Connection) -> None:
    """Rejections are indexed anew, by their text and not by their JSON.

    Not by `add_body`, which compresses: the next step reads every body as text.
    """
    database.executescript(f"BEGIN; {PARENTS}")
    rejections = "SELECT seq FROM results JOIN bodies USING (seq) WHERE confidence IS NULL"
    for (seq,) in database.execute(rejections).fetchall():
        key, body = database.execute("SELECT key, json FROM bodies WHERE seq = ?", [seq]).fetchone()
        database.execute("DELETE FROM bodies WHERE seq = ?", [seq])
        row = seq, key, body, *searchable(Rejection.model_validate_json(body), key)
        database.execute(
            "INSERT INTO bodies (seq, key, json, text, tags, quotes) VALUES (?, ?, ?, ?, ?, ?)", row
        )


def _add_parts(database: sqlite3.Connection) -> None:
    database.create_function("parts_hash", 1, lambda body: parts_hash(Decision.model_validate_json(body)))
    database.executescript(f"BEGIN; {PARTS}")


def _add_shadows_keys(database: sqlite3.Connection) -> None:
    """From this format on, results are compressed. The earlier ones stay, so the upgrade is quick."""
    database.executescript(f"BEGIN; {SHADOWS_KEYS}")


# Each begins a transaction, and leaves it open.
STEPS = (
    _create,
    _add_marks,
    _space_words,
    _add_quotes_and_changes,
    _add_facts,
    _add_topic_ids,
    _add_parents,
    _add_parts,
    _add_shadows_keys,
)
FORMAT = len(STEPS)


def migrate(database: sqlite3.Connection, found: int) -> None:
    """A step is committed with its number, so one that is interrupted is taken again."""
    for reached, step in enumerate(STEPS[found:], start=found + 1):
        with database:
            step(database)
            database.execute(f"PRAGMA user_version = {reached}")
