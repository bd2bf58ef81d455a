-- Format 2. ../tables.rs says what the tables hold.

CREATE TABLE conduct_state (
    id TEXT NOT NULL,
    org_id TEXT NOT NULL,
    version INTEGER NOT NULL,
    next_number INTEGER NOT NULL
) STRICT;
INSERT INTO conduct_state
VALUES (lower(hex(randomblob(8))), 'org-' || lower(hex(randomblob(8))), 2, 1);

CREATE TABLE conduct_clients (id TEXT PRIMARY KEY, org_id TEXT NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE conduct_conversations (
    number INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    last_at INTEGER,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX conduct_conversations_by_time ON conduct_conversations (last_at);

CREATE TABLE conduct_substrates (id INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;

CREATE TABLE conduct_calls (
    number INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL,
    ids BLOB NOT NULL,
    more TEXT,
    substrate INTEGER,
    at INTEGER NOT NULL,
    flags INTEGER NOT NULL,
    counts BLOB,
    cost INTEGER,
    pairing INTEGER
) STRICT;
CREATE INDEX conduct_calls_by_conversation ON conduct_calls (conversation);
CREATE INDEX conduct_calls_by_substrate ON conduct_calls (substrate, at);
CREATE INDEX conduct_calls_by_both ON conduct_calls (conversation, substrate, at)
    WHERE substrate IS NOT NULL;
CREATE INDEX conduct_calls_by_pairing ON conduct_calls (pairing) WHERE pairing IS NOT NULL;

CREATE TABLE conduct_call_ids (id BLOB PRIMARY KEY, call INTEGER NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE conduct_notes (
    number INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL,
    id BLOB UNIQUE,
    at INTEGER NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX conduct_notes_by_conversation ON conduct_notes (conversation);

CREATE TABLE conduct_evidence (
    number INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL,
    slot BLOB NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    at INTEGER NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX conduct_evidence_by_conversation ON conduct_evidence (conversation);

CREATE TABLE conduct_lookups (
    lookup BLOB NOT NULL,
    evidence INTEGER NOT NULL,
    PRIMARY KEY (lookup, evidence)
) STRICT, WITHOUT ROWID;
CREATE INDEX conduct_lookups_by_evidence ON conduct_lookups (evidence);

CREATE TABLE conduct_builds (
    number INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL,
    digest BLOB NOT NULL,
    built_at INTEGER NOT NULL,
    checksum BLOB NOT NULL,
    body BLOB NOT NULL
) STRICT;
CREATE INDEX conduct_builds_by_conversation ON conduct_builds (conversation);
CREATE INDEX conduct_builds_by_digest ON conduct_builds (digest);

CREATE TABLE conduct_bookmarks (source BLOB PRIMARY KEY, position BLOB NOT NULL) STRICT;
