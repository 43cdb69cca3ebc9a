-- +goose Up
CREATE TABLE skills (
    id          TEXT PRIMARY KEY,
    bundle      TEXT NOT NULL, -- the files that were imported with it
    path        TEXT NOT NULL, -- its folder, or its knowledge pack, in the bundle
    hash        TEXT NOT NULL,
    source      TEXT NOT NULL, -- for people
    location    TEXT NOT NULL, -- where an update comes from
    guarded     BOOLEAN NOT NULL, -- a model chose the location
    author      TEXT NOT NULL,
    provenance  TEXT NOT NULL,
    imported_at INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE skill_files (
    bundle     TEXT NOT NULL,
    path       TEXT NOT NULL,
    hash       TEXT NOT NULL,
    size       INTEGER NOT NULL,
    executable BOOLEAN NOT NULL,
    PRIMARY KEY (bundle, path)
) WITHOUT ROWID;

CREATE TABLE skill_blobs (
    hash TEXT PRIMARY KEY,
    data BLOB
);

-- What owners chose for a skill. One that overrides another has another home, and so inherits nothing.
CREATE TABLE skill_choices (
    skill TEXT NOT NULL,
    home  TEXT NOT NULL, -- builtin, imported, disk, or "disk:" and a folder of skills.paths
    kind  TEXT NOT NULL, -- agent, setting, variable, host, package or loosened
    name  TEXT NOT NULL,
    value BLOB,
    PRIMARY KEY (skill, home, kind, name)
) WITHOUT ROWID;

-- Raised with every change above, so that one read tells any process whether to look again.
CREATE TABLE skill_version (version INTEGER NOT NULL);
INSERT INTO skill_version VALUES (1);
