-- Format 2. ../tables.rs says what the tables hold.

CREATE TABLE conduct_state (
    id text NOT NULL,
    org_id text NOT NULL,
    version bigint NOT NULL,
    next_number bigint NOT NULL
);
INSERT INTO conduct_state
VALUES (left(md5(gen_random_uuid()::text), 16), 'org-' || left(md5(gen_random_uuid()::text), 16), 2, 1);

CREATE TABLE conduct_clients (id text PRIMARY KEY, org_id text NOT NULL);

CREATE TABLE conduct_conversations (
    number bigint PRIMARY KEY,
    key text COLLATE "C" NOT NULL UNIQUE,
    last_at bigint,
    body text NOT NULL
);
CREATE INDEX conduct_conversations_by_time ON conduct_conversations (last_at, number);

CREATE TABLE conduct_substrates (id bigint PRIMARY KEY, body text NOT NULL);

CREATE TABLE conduct_calls (
    number bigint PRIMARY KEY,
    conversation bigint NOT NULL,
    ids bytea NOT NULL,
    more text,
    substrate bigint,
    at bigint NOT NULL,
    flags bigint NOT NULL,
    counts bytea,
    cost bigint,
    pairing bigint
);
CREATE INDEX conduct_calls_by_conversation ON conduct_calls (conversation, number);
CREATE INDEX conduct_calls_by_substrate ON conduct_calls (substrate, at, number);
CREATE INDEX conduct_calls_by_both ON conduct_calls (conversation, substrate, at, number)
    WHERE substrate IS NOT NULL;
CREATE INDEX conduct_calls_by_pairing ON conduct_calls (pairing) WHERE pairing IS NOT NULL;

CREATE TABLE conduct_call_ids (id bytea PRIMARY KEY, call bigint NOT NULL);

CREATE TABLE conduct_notes (
    number bigint PRIMARY KEY,
    conversation bigint NOT NULL,
    id bytea UNIQUE,
    at bigint NOT NULL,
    body text NOT NULL
);
CREATE INDEX conduct_notes_by_conversation ON conduct_notes (conversation, number);

CREATE TABLE conduct_evidence (
    number bigint PRIMARY KEY,
    conversation bigint NOT NULL,
    slot bytea NOT NULL UNIQUE,
    kind text NOT NULL,
    at bigint NOT NULL,
    body text NOT NULL
);
CREATE INDEX conduct_evidence_by_conversation ON conduct_evidence (conversation);

CREATE TABLE conduct_lookups (
    lookup bytea NOT NULL,
    evidence bigint NOT NULL,
    PRIMARY KEY (lookup, evidence)
);
CREATE INDEX conduct_lookups_by_evidence ON conduct_lookups (evidence);

CREATE TABLE conduct_builds (
    number bigint PRIMARY KEY,
    conversation bigint NOT NULL,
    digest bytea NOT NULL,
    built_at bigint NOT NULL,
    checksum bytea NOT NULL,
    body bytea NOT NULL
);
CREATE INDEX conduct_builds_by_conversation ON conduct_builds (conversation, number);
CREATE INDEX conduct_builds_by_digest ON conduct_builds (digest);

CREATE TABLE conduct_bookmarks (source bytea PRIMARY KEY, position bytea NOT NULL);
