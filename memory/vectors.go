package memory

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	_ "modernc.org/sqlite/vec" // vec0 and the vec_ functions

	"errand/internal/store"
)

// A kind is what a search looks for.
type kind string

const (
	ofFacts  kind = "facts"
	ofChunks kind = "chunks"
)

// space names the vectors that are scanned together. The triggers on facts spell it the same way.
func space(of kind, scope Scope, agent string) string {
	return string(of) + "/" + string(scope) + "/" + agent
}

// A search scans the signs of each vector's first dimensions, and rescores the nearest with the whole vectors.
const (
	signBits = 512
	rescored = 48
)

// The index is not in a migration, which would make every user of the store load the extension.
const (
	createSigns = `CREATE VIRTUAL TABLE IF NOT EXISTS embedding_signs USING vec0 (
		space TEXT PARTITION KEY, model TEXT PARTITION KEY, signs BIT[512], chunk_size = 256)`
	createSignsTrigger = `CREATE TRIGGER IF NOT EXISTS embedding_deleted AFTER DELETE ON embeddings WHEN old.vector IS NOT NULL
		BEGIN DELETE FROM embedding_signs WHERE rowid = old.id; END`
)

func encode(vector []float32) []byte {
	blob := make([]byte, 0, 4*len(vector))
	for _, part := range vector {
		blob = binary.LittleEndian.AppendUint32(blob, math.Float32bits(part))
	}
	return blob
}

// signed cuts or pads an encoded vector to the width of the index.
func signed(blob []byte) []byte {
	head := make([]byte, 4*signBits)
	copy(head, blob)
	return head
}

func saveVectors(tx *store.Tx, model string, items []unembedded, vectors [][]float32) error {
	for _, create := range []string{createSigns, createSignsTrigger} {
		if err := tx.Exec(create); err != nil {
			return err
		}
	}
	for i, item := range items {
		blob := encode(vectors[i])
		found, err := tx.Change(`UPDATE embeddings SET model = $2, vector = $3 WHERE id = $1`, item.id, model, blob)
		if err != nil {
			return err
		}
		if !found {
			continue // it changed or went while the model worked
		}
		if err := tx.Exec(`DELETE FROM embedding_signs WHERE rowid = $1`, item.id); err != nil {
			return err
		}
		if err := tx.Exec(`INSERT INTO embedding_signs (rowid, space, model, signs) VALUES ($1, $2, $3, vec_quantize_binary($4))`,
			item.id, item.space, model, signed(blob)); err != nil {
			return err
		}
	}
	return nil
}

// embeddedSpaces returns the spaces in view that hold a vector of the model.
func (e *Engine) embeddedSpaces(view View, of kind) ([]string, error) {
	return store.All(e.db, store.Column[string], `SELECT value FROM (SELECT $2 AS value UNION SELECT $3)
		WHERE EXISTS (SELECT 1 FROM embeddings WHERE model = $1 AND space = value)`,
		e.embedder.Name(), space(of, view.own, view.agent), space(of, Team, view.agent))
}

type neighbour struct {
	id         int64 // a fact's or a chunk's
	similarity float64
	comparable bool
}

// nearest returns the facts or chunks in these spaces that are at least this similar to vector, nearest first.
func (e *Engine) nearest(spaces []string, vector []float32, floor float64) (ids []int64, err error) {
	blob, model := encode(vector), e.embedder.Name()
	var found []neighbour
	for _, space := range spaces {
		some, err := store.All(e.db, func(n *neighbour) []any { return []any{&n.id, &n.comparable, &n.similarity} }, `
			SELECT coalesce(e.fact, e.chunk), length(e.vector) = length($1),
				coalesce(CASE WHEN length(e.vector) = length($1) THEN 1 - vec_distance_cosine(e.vector, $1) END, 0)
			FROM embedding_signs s CROSS JOIN embeddings e ON e.id = s.rowid
			WHERE s.signs MATCH vec_quantize_binary($2) AND s.k = $3 AND s.space = $4 AND s.model = $5 AND `+isLive,
			blob, signed(blob), rescored, space, model)
		if err != nil {
			return nil, err
		}
		found = append(found, some...)
	}
	if slices.ContainsFunc(found, func(n neighbour) bool { return !n.comparable }) {
		// The server has another model under the same name.
		defer e.Wake()
		e.chance.Store(nil)
		return nil, e.db.Exec(`UPDATE embeddings SET model = '' WHERE model = $1 AND length(vector) <> $2`, model, len(blob))
	}
	slices.SortFunc(found, func(a, b neighbour) int {
		return cmp.Or(cmp.Compare(b.similarity, a.similarity), cmp.Compare(a.id, b.id))
	})
	for _, n := range found {
		if n.similarity >= floor {
			ids = append(ids, n.id)
		}
	}
	return ids, nil
}

// isLive holds for the embedding e of a fact, or of a chunk that can be seen.
const isLive = `(e.chunk IS NULL OR EXISTS (SELECT 1 FROM documents WHERE id = e.chunk >> 20 AND state = 'live'))`
