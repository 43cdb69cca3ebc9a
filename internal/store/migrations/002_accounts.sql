-- +goose Up
CREATE TABLE accounts (
    id      INTEGER PRIMARY KEY AUTOINCREMENT, -- a removed account's number is never used again
    service TEXT NOT NULL,
    person  INTEGER NOT NULL REFERENCES people,
    name    TEXT NOT NULL,
    secret  BLOB, -- sealed; NULL where the config holds it
    origin  TEXT NOT NULL, -- a hash of the config's secret, if the account came from there
    scopes  TEXT NOT NULL,
    version INTEGER NOT NULL DEFAULT 1,
    died_at INTEGER NOT NULL DEFAULT 0,
    UNIQUE (person, service, name)
);

CREATE TABLE account_shares (
    account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    person  INTEGER NOT NULL,
    room    INTEGER NOT NULL,
    label   TEXT NOT NULL,
    PRIMARY KEY (account, person, room),
    CHECK ((person = 0) <> (room = 0))
) WITHOUT ROWID;

CREATE TABLE sign_ins (
    state      TEXT PRIMARY KEY,
    service    TEXT NOT NULL,
    person     INTEGER NOT NULL REFERENCES people,
    verifier   BLOB NOT NULL, -- sealed
    redirect   TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) WITHOUT ROWID;
