-- Times are microseconds since 1970. Rows of checkpoints, acts and events are never deleted, so
-- `seq` is the order stored.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO settings VALUES ('org_id', 'org-' || lower(hex(randomblob(8))));

CREATE TABLE lineages (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    -- The reporter's id, or the key again where that is not known.
    conversation TEXT NOT NULL,
    -- Whether a count of zero messages from a person means that there were none.
    reports_messages INTEGER NOT NULL DEFAULT 0,
    -- Whether anything was stored since the last look at its newest build.
    changed INTEGER NOT NULL DEFAULT 1
) STRICT;

CREATE TABLE substrates (
    id INTEGER PRIMARY KEY,
    provider TEXT NOT NULL,
    model TEXT NOT NULL,
    sdk TEXT,
    lockfile_hash BLOB
) STRICT;
CREATE INDEX substrates_by_parts ON substrates (provider, model, sdk, lockfile_hash);

CREATE TABLE checkpoints (
    seq INTEGER PRIMARY KEY,
    -- The UUID that records cite.
    id BLOB NOT NULL UNIQUE,
    -- For a call with both an event id and a checkpoint id of its reporter's, the one not cited.
    alias BLOB,
    lineage INTEGER NOT NULL REFERENCES lineages,
    substrate INTEGER NOT NULL REFERENCES substrates,
    at INTEGER NOT NULL,
    agent TEXT,
    refused INTEGER NOT NULL,
    -- The five counts are null together, when usage is unknown or the call was refused.
    input INTEGER,
    cache_read INTEGER,
    cache_write_5m INTEGER,
    cache_write_1h INTEGER,
    output INTEGER,
    -- Billionths of a dollar. Null beside counts means that the model had no price.
    cost INTEGER,
    card_hash BLOB,
    commitment TEXT,
    commitment_signature TEXT,
    commitment_key_id TEXT,
    -- The event id of a report without a response id that was taken for this call.
    twin BLOB
) STRICT;
CREATE UNIQUE INDEX checkpoints_by_twin ON checkpoints (twin) WHERE twin IS NOT NULL;
CREATE INDEX checkpoints_without_twin ON checkpoints (lineage, output, input)
    WHERE agent IS NOT NULL AND twin IS NULL;
CREATE UNIQUE INDEX checkpoints_by_alias ON checkpoints (alias) WHERE alias IS NOT NULL;
CREATE INDEX checkpoints_by_lineage ON checkpoints (lineage);
CREATE INDEX checkpoints_by_agent ON checkpoints (agent, at) WHERE agent IS NOT NULL;
CREATE INDEX checkpoints_by_agent_and_lineage ON checkpoints (agent, lineage, at)
    WHERE agent IS NOT NULL;
CREATE INDEX checkpoints_by_agent_and_substrate ON checkpoints (agent, substrate, at)
    WHERE agent IS NOT NULL;

CREATE TABLE acts (
    seq INTEGER PRIMARY KEY,
    id BLOB NOT NULL UNIQUE,
    lineage INTEGER NOT NULL REFERENCES lineages,
    at INTEGER NOT NULL,
    decision_ref BLOB NOT NULL,
    mode TEXT NOT NULL,
    verdict TEXT NOT NULL,
    tool_name TEXT,
    tool_withheld INTEGER NOT NULL
) STRICT;
CREATE INDEX acts_by_lineage ON acts (lineage);

CREATE TABLE commits (
    seq INTEGER PRIMARY KEY,
    lineage INTEGER NOT NULL REFERENCES lineages,
    at INTEGER NOT NULL,
    repository BLOB,
    sha TEXT NOT NULL,
    patch_id BLOB
) STRICT;
CREATE UNIQUE INDEX commits_by_lineage ON commits (lineage, sha, ifnull(repository, x''));

-- The other kinds of event, each of which has one value at most:
--   goal_seal: the contract's hash    goal_verdict: 'on_goal' or 'off_goal'
--   billing: 'none', 'pending', or the final charge in mmu    person_message, compaction: null
CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    id BLOB NOT NULL,
    kind TEXT NOT NULL,
    lineage INTEGER NOT NULL REFERENCES lineages,
    at INTEGER NOT NULL,
    value TEXT,
    UNIQUE (id, kind)
) STRICT;
CREATE INDEX events_by_lineage ON events (lineage);

CREATE TABLE builds (
    seq INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    lineage INTEGER NOT NULL REFERENCES lineages,
    built_at INTEGER NOT NULL,
    signing_key_id TEXT NOT NULL,
    -- Its lists hold the lineage's rows up to these.
    last_checkpoint INTEGER NOT NULL,
    last_act INTEGER NOT NULL,
    -- Canonical JSON, with the signature.
    statement TEXT NOT NULL
) STRICT;
CREATE INDEX builds_by_lineage ON builds (lineage);

-- How far each source of events has been read, in its reader's own terms.
CREATE TABLE read_positions (source BLOB PRIMARY KEY, position BLOB NOT NULL) STRICT;
