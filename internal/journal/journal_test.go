package journal

import (
	"fmt"
	"testing"

	"errand/gateways"
	"errand/internal/chats"
	"errand/internal/store"
	"errand/internal/store/storetest"
	"errand/llm"
)

func start(t *testing.T, db *store.DB, chat string) (conversation chats.Conversation) {
	storetest.Write(t, db, func(tx *store.Tx) (err error) {
		conversation, err = chats.Ensure(tx, "a", gateways.Place{Gateway: "g", Chat: chat}, "")
		return err
	})
	return conversation
}

func say(t *testing.T, db *store.DB, conversation int64, words ...string) *Session {
	session, err := Current(db, conversation)
	if err != nil {
		t.Fatal(err)
	}
	for _, said := range words {
		session.Append(Entry{Message: llm.Message{Role: llm.User, Text: said}, Words: said})
	}
	return session
}

func TestAStaleWorkersWriteFails(t *testing.T) {
	db := storetest.Open(t)
	id := start(t, db, "1").ID
	storetest.Write(t, db, say(t, db, id, "one").Save)
	fresh, stale := say(t, db, id, "two"), say(t, db, id, "other")
	storetest.Write(t, db, fresh.Save)
	if err := db.Write(stale.Save); err == nil {
		t.Fatal("both wrote the same position")
	}
}

func TestTheMarkOutlastsCompactionButNotTheSession(t *testing.T) {
	db := storetest.Open(t)
	id := start(t, db, "1").ID
	session := say(t, db, id, "one", "two", "three")
	session.Marked = true
	session.Compact(2, "summary")
	storetest.Write(t, db, session.Save)
	if got := say(t, db, id, "four"); !got.Marked || got.Summary != "summary" || len(got.Entries) != 2 || got.Entries[1].Position != 3 {
		t.Fatalf("got %+v", got)
	}
	storetest.Write(t, db, func(tx *store.Tx) error { return End(tx, id) })
	if got := say(t, db, id); got.Marked || got.First || len(got.Entries) != 0 {
		t.Fatalf("got %+v", got)
	}
}

func TestSearchCoversEveryEntryOfItsChatsAlone(t *testing.T) {
	db := storetest.Open(t)
	mine, other := start(t, db, "1"), start(t, db, "2")
	for i := range 2*indexBatch + 5 {
		storetest.Write(t, db, say(t, db, []int64{mine.ID, other.ID}[i%2], fmt.Sprint("note n", i)).Save)
	}
	archive := Archive{DB: db, Agent: "a", Chats: []int64{mine.ChatID}}
	if hits, err := archive.Search("notes", 1000); len(hits) != indexBatch+3 || err != nil {
		t.Fatalf("%d hits, %v", len(hits), err)
	}
	if _, found, _ := archive.Read(2, 0, 10); found {
		t.Fatal("another chat's session can be read")
	}
}
