package memory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"errand/internal/extract"
	"errand/internal/store"
	"errand/internal/store/storetest"
	"errand/skills"
)

func TestSplitLosesNothingAndEndsAtSentences(t *testing.T) {
	for section, ending := range map[string]string{
		strings.Repeat("One sentence, that a line\nbreaks. ", 200): "breaks. ",
		strings.Repeat("First. Second.\n\n", 300):                  "Second.\n\n",
		strings.Repeat("会议室在三楼。", 300):                             "。",
		strings.Repeat("é", 1501):                                  "é",
	} {
		pieces := slices.Collect(split(section))
		if strings.Join(pieces, "") != strings.TrimSpace(section)+"\n\n" {
			t.Errorf("%.20q: the pieces do not add up", section)
		}
		for _, piece := range pieces[:len(pieces)-1] {
			if len(piece) > chunkBytes || len(piece) < chunkBytes/4 || !utf8.ValidString(piece) || !strings.HasSuffix(piece, ending) {
				t.Errorf("got the piece %q", piece)
			}
		}
	}
}

func TestKeywordsMatchAcrossAccentsCaseAndScripts(t *testing.T) {
	e, view := NewEngine(storetest.Open(t), nil), direct(1)
	texts := []string{"The Café opens at nine", "会议室在三楼", "Пароль у Ивана", "経費の精算は月末です", "회의실은 삼층입니다", "resume of Zoe", "καφές", "ёлка"}
	addDocument(t, e, view, "mixed.pdf", texts...)
	addDocument(t, e, view, "/srv/docs/parking-rules.txt", "Use level two")
	for i, query := range []string{`CAFE" OR terms:x NEAR(* - AND `, "会议室在哪里", "ПАРОЛЬ", "精算", "회의실", "RÉSUMÉ", "ΚΑΦΕΣ", "Елка"} {
		if note := wantHits(t, e, view, query, texts[i]); !strings.Contains(note, "keyword only, since no embedding model") {
			t.Errorf("got the note %q", note)
		}
	}
	wantHits(t, e, view, "parking", "Use level two")
	wantHits(t, e, view, `"*^ what?`)
	if hits, _, _ := e.Search(t.Context(), view, "пароль", 1); hits[0] != (Hit{Source: "mixed.pdf", Page: 3, Text: texts[2], Score: 0.5}) {
		t.Errorf("got %+v", hits)
	}
}

func TestADocumentIsReplacedOnlyOnceTheNewOneIsWhole(t *testing.T) {
	e, _ := start(t)
	view, broken := direct(1), errors.New("broken")
	addDocument(t, e, view, "a.txt", "old car")
	catch(t, e)
	// replace does then once two batches are on disk.
	replace := func(ctx context.Context, then func() error) error {
		_, err := e.Add(ctx, view, false, "a.txt", func(yield func(extract.Section, error) bool) {
			for range 2*writeBatch + 1 {
				yield(extract.Section{Text: "new car"}, nil)
			}
			catch(t, e)
			wantHits(t, e, view, "new car automobile", "old car")
			yield(extract.Section{}, then())
		})
		return err
	}
	if err := replace(t.Context(), func() error { return broken }); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := replace(ctx, func() error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := e.Add(t.Context(), view, false, "a.txt", pages(" \n")); err == nil || !strings.Contains(err.Error(), "no text") {
		t.Errorf("got %v", err)
	}
	wantHits(t, e, view, "car", "old car")
	wantRows(t, e, 1, "documents", "chunks", "chunks_search", "embeddings", "embedding_signs")

	if err := replace(t.Context(), func() error { return nil }); err != nil {
		t.Fatal(err)
	}
	catch(t, e)
	wantHits(t, e, view, "old")
	wantRows(t, e, 2*writeBatch+1, "chunks", "chunks_search", "embeddings", "embedding_signs")
}

func TestWhatACrashLeavesIsUnseenAndThenSwept(t *testing.T) {
	e, view := NewEngine(storetest.Open(t), nil), direct(1)
	addDocument(t, e, view, "a.txt", "old")
	var crashed sync.WaitGroup
	crashed.Go(func() {
		_, _ = e.Add(t.Context(), view, false, "a.txt", func(yield func(extract.Section, error) bool) {
			for range writeBatch + 1 {
				yield(extract.Section{Text: "new"}, nil)
			}
			runtime.Goexit()
		})
	})
	crashed.Wait()
	wantHits(t, e, view, "old new", "old")
	wantRows(t, e, writeBatch+1, "chunks")
	if err := e.db.Exec(`UPDATE documents SET at = at - $1`, 2*abandonAfter.Milliseconds()); err != nil {
		t.Fatal(err)
	}
	e.sweep()
	wantRows(t, e, 1, "documents", "chunks", "chunks_search", "embeddings")
}

func TestConcurrentAddsLeaveOneDocument(t *testing.T) {
	e := NewEngine(storetest.Open(t), nil)
	var adding sync.WaitGroup
	for range 4 {
		adding.Go(func() {
			if _, err := e.Add(t.Context(), direct(1), false, "a.txt", pages(slices.Repeat([]string{"text"}, 200)...)); err != nil {
				t.Error(err)
			}
		})
	}
	adding.Wait()
	wantRows(t, e, 200, "chunks", "chunks_search")
}

func TestScopesHoldInEverySearch(t *testing.T) {
	e, _ := start(t)
	otherAgent := direct(1)
	otherAgent.agent = "b"
	room := ViewOf(&skills.Call{Agent: "a", Asker: skills.Person{ID: 1}, Room: skills.Room{ID: 1}})
	// More than a scan rescores, and all nearer than the team's.
	secret := addDocument(t, e, direct(1), "secret.txt", slices.Repeat([]string{"car"}, 2*rescored)...)
	add(t, e.db, direct(1), "car")
	addDocument(t, e, TeamView("a", 1), "shared.txt", "shared car")
	addDocument(t, e, TeamView("b", 1), "shared.txt", "other car")
	add(t, e.db, TeamView("a", 1), "shared car")
	add(t, e.db, TeamView("b", 1), "other car")
	catch(t, e)
	for view, want := range map[View]string{direct(2): "shared car", direct(11): "shared car", room: "shared car", TeamView("a", 1): "shared car", otherAgent: "other car"} {
		for _, query := range []string{"car", "automobile"} {
			wantHits(t, e, view, query, want)
			if facts, err := e.SearchFacts(t.Context(), view, query, 5); len(facts) != 1 || facts[0].Text != want {
				t.Errorf("%+v found %v, %v", view, facts, err)
			}
		}
		documents, _ := e.Documents(view)
		facts, _ := view.List(e.db, 0, 5)
		_, err := e.Remove(view, fmt.Sprint(secret.ID))
		if len(documents) != 1 || len(facts) != 1 || err == nil {
			t.Errorf("%+v lists %v and %v, and removes with %v", view, documents, facts, err)
		}
	}
}

func TestRemove(t *testing.T) {
	e, view := NewEngine(storetest.Open(t), nil), direct(1)
	addDocument(t, e, TeamView("a", 1), "a.txt", "team")
	addDocument(t, e, view, "a.txt", "own")
	addDocument(t, e, view, "1", "numbered")
	for _, c := range [][2]string{{"a.txt", "#2 (personal) a.txt"}, {"#1", "#1 (team) a.txt"}, {"1", "#3 (personal) 1"}} {
		if removed, err := e.Remove(view, c[0]); err != nil || removed.String() != c[1] {
			t.Errorf("%s: removed %v, %v", c[0], removed, err)
		}
	}
	wantRows(t, e, 0, "documents", "chunks", "chunks_search", "embeddings")
}

func TestMoveTakesDocumentsAndTheirVectors(t *testing.T) {
	e, _ := start(t)
	addDocument(t, e, direct(2), "a.txt", "older car")
	addDocument(t, e, direct(1), "a.txt", "newer car")
	addDocument(t, e, direct(1), "b.txt", "stale bike")
	addDocument(t, e, direct(2), "b.txt", "fresh bike")
	catch(t, e)
	storetest.Write(t, e.db, func(tx *store.Tx) error { return Move(tx, 1, 2) })
	wantHits(t, e, direct(2), "bike", "fresh bike")
	wantHits(t, e, direct(2), "car", "newer car")
	catch(t, e)
	wantHits(t, e, direct(2), "automobile", "newer car")
	wantHits(t, e, direct(1), "automobile car bike")
}

func TestTextsAreMarkdownUnderSafeNames(t *testing.T) {
	e, view := NewEngine(storetest.Open(t), nil), direct(1)
	for _, source := range []string{"../..", `C:\x\NUL.txt`, "a/Read Me.md", "b/read me.md"} {
		addDocument(t, e, view, source, "text")
	}
	long := strings.Repeat("Trains first. ", 200) + "End."
	if _, err := e.Add(t.Context(), view, false, "https://example.com/travel.pdf", func(yield func(extract.Section, error) bool) {
		_ = yield(extract.Section{Page: 2, Heading: "Travel", Text: long}, nil) && yield(extract.Section{Page: 3, Heading: "Travel", Text: "More."}, nil)
	}); err != nil {
		t.Fatal(err)
	}
	texts, err := e.Texts(view)
	if names := strings.Join(slices.Sorted(maps.Keys(texts)), " "); names != "document-1.md nul-2.md read-me-3.md read-me-4.md travel-5.md" {
		t.Errorf("got %s, %v", names, err)
	}
	if got := string(texts["travel-5.md"]); got != "# https://example.com/travel.pdf\n\n[Page 2]\n\n## Travel\n\n"+long+"\n\n[Page 3]\n\nMore.\n" {
		t.Errorf("got %q", got)
	}
}

func TestCommonWordsStillCountInALargeBase(t *testing.T) {
	e, view := NewEngine(storetest.Open(t), nil), direct(1)
	texts := slices.Concat(slices.Repeat([]string{"travel x", "policy x"}, maxScored+1), slices.Repeat([]string{"ferry x"}, 50))
	addDocument(t, e, view, "x.txt", append(texts, "ferry policy", "travel policy")...)
	addDocument(t, e, direct(2), "x.txt", "policy y")
	for query, want := range map[string]string{"ferry policy": "ferry policy", "travel policy": "travel policy", "unheard travel policy": "travel policy"} {
		if hits, _, err := e.Search(t.Context(), view, query, 5); len(hits) != 5 || hits[0].Text != want {
			t.Errorf("%q found %v, %v", query, hits, err)
		}
	}
	wantHits(t, e, direct(2), "ferry policy", "policy y")
}
