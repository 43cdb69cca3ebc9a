-- +goose Up
CREATE TABLE routines (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    key          TEXT NOT NULL UNIQUE, -- of the call that made it, or "config:" and its name
    conversation INTEGER NOT NULL REFERENCES conversations, -- where it delivers
    user_id      TEXT NOT NULL, -- its creator, on that conversation's gateway
    spec         TEXT NOT NULL,
    entry        TEXT NOT NULL DEFAULT '', -- a hash of what the config said of it
    state        TEXT NOT NULL,
    next_at      INTEGER NOT NULL,
    cursor       TEXT NOT NULL DEFAULT '',
    secret_hash  TEXT NOT NULL DEFAULT '',
    failures     INTEGER NOT NULL DEFAULT 0,
    last_at      INTEGER NOT NULL DEFAULT 0,
    last_outcome TEXT NOT NULL DEFAULT ''
);

CREATE INDEX inbox_held ON inbox (id) WHERE state = 'held';

CREATE TABLE token_use (
    day     TEXT NOT NULL, -- in the bot's zone
    person  INTEGER NOT NULL,
    agent   TEXT NOT NULL,
    routine INTEGER NOT NULL,
    model   TEXT NOT NULL,
    calls   INTEGER NOT NULL,
    input   INTEGER NOT NULL,
    cached  INTEGER NOT NULL,
    output  INTEGER NOT NULL,
    cost    REAL NOT NULL, -- at the prices of the time
    PRIMARY KEY (day, person, agent, routine, model)
) WITHOUT ROWID;
