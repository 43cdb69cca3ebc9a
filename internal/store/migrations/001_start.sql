-- Times are Unix milliseconds. An id of 0 or an empty string means none.

-- +goose Up
CREATE TABLE people (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    zone TEXT NOT NULL DEFAULT '' -- set by /timezone
);

CREATE TABLE identities (
    gateway   TEXT NOT NULL,
    user_id   TEXT NOT NULL,
    person    INTEGER NOT NULL REFERENCES people,
    name      TEXT NOT NULL,
    zone      TEXT NOT NULL DEFAULT '', -- as the app reports it
    role      INTEGER NOT NULL DEFAULT 0, -- granted by pairing; the config's roles are never stored
    owner_rank INTEGER NOT NULL DEFAULT 0, -- the order in which accounts became owners
    member_at INTEGER NOT NULL DEFAULT 0, -- when last seen as a full member of the workspace
    PRIMARY KEY (gateway, user_id)
) WITHOUT ROWID;
CREATE INDEX identities_by_person ON identities (person);

CREATE TABLE codes (
    code       TEXT PRIMARY KEY,
    purpose    TEXT NOT NULL,
    gateway    TEXT NOT NULL,
    user_id    TEXT NOT NULL,
    name       TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE chats (
    id      INTEGER PRIMARY KEY,
    gateway TEXT NOT NULL,
    chat    TEXT NOT NULL,
    peer    TEXT NOT NULL, -- the user of a direct chat
    voice   BOOLEAN NOT NULL DEFAULT FALSE,
    UNIQUE (gateway, chat)
);
CREATE INDEX chats_by_peer ON chats (gateway, peer);

CREATE TABLE conversations (
    id       INTEGER PRIMARY KEY,
    agent    TEXT NOT NULL,
    chat     INTEGER NOT NULL REFERENCES chats,
    thread   TEXT NOT NULL,
    follower TEXT NOT NULL DEFAULT '', -- who needs no mention in this thread
    crowded  BOOLEAN NOT NULL DEFAULT FALSE,
    UNIQUE (chat, thread, agent)
);

CREATE TABLE inbox (
    id           INTEGER PRIMARY KEY,
    key          TEXT NOT NULL UNIQUE,
    conversation INTEGER NOT NULL REFERENCES conversations,
    sender       TEXT NOT NULL,
    kind         TEXT NOT NULL,
    event        TEXT NOT NULL,
    state        TEXT NOT NULL,
    reason       TEXT NOT NULL DEFAULT '',
    stopped      BOOLEAN NOT NULL DEFAULT FALSE,
    at           INTEGER NOT NULL
);
CREATE INDEX inbox_by_conversation ON inbox (conversation, id);
CREATE INDEX inbox_open ON inbox (conversation, id) WHERE state IN ('waiting', 'taken');

CREATE TABLE cursors (
    gateway TEXT NOT NULL,
    name    TEXT NOT NULL,
    value   TEXT NOT NULL,
    at      INTEGER NOT NULL,
    PRIMARY KEY (gateway, name)
) WITHOUT ROWID;

CREATE TABLE sessions (
    id           INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL REFERENCES conversations,
    parent       INTEGER NOT NULL DEFAULT 0, -- the session that spawned a subagent's
    title        TEXT NOT NULL,
    started_at   INTEGER NOT NULL,
    ended        BOOLEAN NOT NULL DEFAULT FALSE,
    context      TEXT NOT NULL
);
CREATE INDEX sessions_by_conversation ON sessions (conversation, id);
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent <> 0;

CREATE TABLE journal (
    id       INTEGER PRIMARY KEY,
    session  INTEGER NOT NULL REFERENCES sessions,
    position INTEGER NOT NULL,
    entry    TEXT NOT NULL,
    at       INTEGER NOT NULL,
    UNIQUE (session, position)
);
CREATE VIRTUAL TABLE journal_search USING fts5 (
    scope, terms, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);

CREATE TABLE calls (
    id           INTEGER PRIMARY KEY,
    key          TEXT NOT NULL UNIQUE,
    conversation INTEGER NOT NULL,
    turn         INTEGER NOT NULL,
    person       INTEGER NOT NULL,
    tool         TEXT NOT NULL,
    arguments    TEXT NOT NULL,
    effect       TEXT NOT NULL,
    account      TEXT NOT NULL,
    private      BOOLEAN NOT NULL, -- only its person may see the arguments
    state        TEXT NOT NULL,
    basis        TEXT NOT NULL, -- what let it run without asking, if it would have asked
    decider      INTEGER NOT NULL DEFAULT 0, -- who approved or denied it
    checkpoint   TEXT NOT NULL DEFAULT '',
    at           INTEGER NOT NULL
);
CREATE INDEX calls_by_turn ON calls (turn);
CREATE INDEX calls_asking ON calls (conversation) WHERE state IN ('pending', 'approved');

CREATE TABLE approvals (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    call         TEXT NOT NULL UNIQUE REFERENCES calls (key),
    proposal     TEXT NOT NULL,
    card         INTEGER NOT NULL DEFAULT 0, -- the first approval on its card
    posted_after INTEGER NOT NULL DEFAULT 0, -- the newest inbox event when the card was made
    expires_at   INTEGER NOT NULL
);
CREATE INDEX approvals_by_card ON approvals (card);

CREATE TABLE rules (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    person      INTEGER NOT NULL,
    agent       TEXT NOT NULL,
    tool        TEXT NOT NULL,
    effect      TEXT NOT NULL,
    account     TEXT NOT NULL,
    destination TEXT NOT NULL,
    -- A rule for one task holds in its conversation, until it expires.
    conversation INTEGER NOT NULL DEFAULT 0,
    expires_at   INTEGER NOT NULL DEFAULT 0,
    UNIQUE (person, agent, tool, effect, account, destination, conversation)
);

CREATE TABLE outbox (
    id         INTEGER PRIMARY KEY,
    key        TEXT NOT NULL UNIQUE,
    gateway    TEXT NOT NULL,
    chat       TEXT NOT NULL,
    message    TEXT NOT NULL,
    state      TEXT NOT NULL,
    reason     TEXT NOT NULL DEFAULT '',
    parts_sent INTEGER NOT NULL DEFAULT 0,
    message_id TEXT NOT NULL DEFAULT '', -- the draft, then the last part sent
    at         INTEGER NOT NULL
);
CREATE INDEX outbox_waiting ON outbox (gateway, chat, id) WHERE state = 'waiting';

CREATE TABLE files (
    conversation INTEGER NOT NULL,
    handle       TEXT NOT NULL,
    name         TEXT NOT NULL,
    mime         TEXT NOT NULL,
    size         INTEGER NOT NULL,
    sha256       TEXT NOT NULL,
    at           INTEGER NOT NULL,
    PRIMARY KEY (conversation, handle)
) WITHOUT ROWID;

CREATE TABLE file_chunks (
    handle   TEXT NOT NULL,
    position INTEGER NOT NULL,
    data     BLOB NOT NULL,
    PRIMARY KEY (handle, position)
);

CREATE TABLE facts (
    id     INTEGER PRIMARY KEY AUTOINCREMENT, -- a forgotten fact's number is never used again
    agent  TEXT NOT NULL,
    scope  TEXT NOT NULL,
    text   TEXT NOT NULL,
    author INTEGER NOT NULL,
    at     INTEGER NOT NULL,
    UNIQUE (agent, scope, text)
);
CREATE INDEX facts_by_scope ON facts (agent, scope, id);
CREATE VIRTUAL TABLE facts_search USING fts5 (
    scope, terms, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);

CREATE TABLE extension_values (
    extension TEXT NOT NULL,
    key       TEXT NOT NULL,
    value     TEXT NOT NULL,
    PRIMARY KEY (extension, key)
) WITHOUT ROWID;
