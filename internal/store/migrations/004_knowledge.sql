-- +goose Up
CREATE TABLE documents (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    agent  TEXT NOT NULL,
    scope  TEXT NOT NULL,
    source TEXT NOT NULL,
    state  TEXT NOT NULL, -- adding, live or dropped; only the live are seen
    pages  INTEGER NOT NULL DEFAULT 0,
    chunks INTEGER NOT NULL DEFAULT 0,
    author INTEGER NOT NULL,
    at     INTEGER NOT NULL -- its latest write
);
CREATE UNIQUE INDEX documents_live ON documents (agent, scope, source) WHERE state = 'live';
CREATE INDEX documents_unseen ON documents (id) WHERE state <> 'live';

CREATE TABLE chunks (
    id      INTEGER PRIMARY KEY, -- document << 20 | position, so a search checks the scope without reading the chunk
    page    INTEGER NOT NULL,
    heading TEXT NOT NULL,
    text    TEXT NOT NULL
);
CREATE VIRTUAL TABLE chunks_search USING fts5 (
    terms, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);

-- One row for each fact and chunk. A changed text or scope gets a new id, so a vector that is on its way finds no row.
-- The sqlite-vec index over it, embedding_signs, is made with the first vector.
CREATE TABLE embeddings (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    fact   INTEGER REFERENCES facts ON DELETE CASCADE,
    chunk  INTEGER REFERENCES chunks ON DELETE CASCADE,
    space  TEXT NOT NULL, -- facts/scope/agent or chunks/scope/agent
    model  TEXT NOT NULL DEFAULT '',
    vector BLOB
);
CREATE UNIQUE INDEX embeddings_by_fact ON embeddings (fact) WHERE fact IS NOT NULL;
CREATE UNIQUE INDEX embeddings_by_chunk ON embeddings (chunk) WHERE chunk IS NOT NULL;
CREATE INDEX embeddings_by_model ON embeddings (model, space, chunk);
INSERT INTO embeddings (fact, space) SELECT id, 'facts/' || scope || '/' || agent FROM facts;

-- +goose StatementBegin
CREATE TRIGGER fact_added AFTER INSERT ON facts BEGIN
    INSERT INTO embeddings (fact, space) VALUES (new.id, 'facts/' || new.scope || '/' || new.agent);
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER fact_changed AFTER UPDATE OF agent, scope, text ON facts BEGIN
    DELETE FROM embeddings WHERE fact = old.id;
    INSERT INTO embeddings (fact, space) VALUES (new.id, 'facts/' || new.scope || '/' || new.agent);
END;
-- +goose StatementEnd
