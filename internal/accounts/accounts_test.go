package accounts_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"errand/internal/accounts"
	"errand/internal/store"
	"errand/internal/store/storetest"
	"errand/internal/vault"
	"errand/skills"
)

var (
	ana = skills.Person{ID: 1, Name: "Ana", Owner: true}
	ben = skills.Person{ID: 2, Name: "Ben"}
	cem = skills.Person{ID: 3, Name: "Cem", Owner: true}

	toBen, toCem = accounts.Target{Person: 2, Label: "Ben"}, accounts.Target{Person: 3, Label: "Cem"}
	toRoom       = accounts.Target{Room: 2, Label: "#support"} // the same number as Ben
)

func direct(p skills.Person) *skills.Call {
	return &skills.Call{Asker: p, Room: skills.Room{ID: 100 + p.ID, Direct: true}}
}

func inRoom(p skills.Person, room int64) *skills.Call {
	return &skills.Call{Asker: p, Room: skills.Room{ID: room}}
}

type world struct {
	*testing.T
	db    *store.DB
	vault *vault.Vault
}

// newWorld has Ana with ana and support, the latter shared with Ben, Cem and room 2, and Ben with ben.
func newWorld(t *testing.T) world {
	db := storetest.Open(t)
	w := world{t, db, vault.New(db.Dir(), func(string) string { return "" })}
	w.must(db.Exec(`INSERT INTO people (name) VALUES ('Ana'), ('Ben'), ('Cem')`))
	w.connect(ana, "mail", "ana")
	w.connect(ana, "mail", "support")
	w.connect(ben, "mail", "ben")
	for _, with := range []accounts.Target{toBen, toCem, toRoom} {
		w.must(w.share(ana, "Support", with))
	}
	return w
}

func (w world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w world) connect(p skills.Person, service, name string) accounts.Account {
	w.Helper()
	account := accounts.Account{Service: service, Person: p.ID, Name: name}
	w.must(account.Seal(w.vault, p.Name+"'s secret"))
	w.must(w.db.Write(func(tx *store.Tx) error { return accounts.Save(tx, account) }))
	account, _, err := accounts.Named(w.db, service, p.ID, name)
	w.must(err)
	return account
}

func (w world) share(p skills.Person, name string, with accounts.Target) error {
	return w.db.Write(func(tx *store.Tx) error { return accounts.Share(tx, p, name, with) })
}

func (w world) kill(a accounts.Account) (first bool) {
	w.must(w.db.Write(func(tx *store.Tx) (err error) {
		first, err = accounts.Kill(tx, a)
		return err
	}))
	return first
}

func (w world) wantChoice(call *skills.Call, named, want string) {
	w.Helper()
	choice, err := accounts.Choose(w.db, "mail", call, named)
	got := fmt.Sprint(choice.Name, " shared=", choice.Shared)
	if err != nil {
		got = err.Error()
	}
	if got != want {
		w.Errorf("%s in room %d naming %q: got %q, want %q", call.Asker.Name, call.Room.ID, named, got, want)
	}
}

func (w world) wantList(call *skills.Call, want ...accounts.Listing) {
	w.Helper()
	if got, err := accounts.List(w.db, call); err != nil || !reflect.DeepEqual(got, want) {
		w.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestChoose(t *testing.T) {
	w := newWorld(t)
	w.connect(cem, "other", "cem")
	personal := skills.ErrPersonal.Error()
	w.wantChoice(direct(ana), "", "ana shared=false")
	w.wantChoice(direct(ana), " SUPPORT ", "support shared=false")
	w.wantChoice(direct(ben), "", "ben shared=false")
	w.wantChoice(direct(ben), "me", "ben shared=false")
	w.wantChoice(direct(ben), "support", "support shared=true")
	w.wantChoice(direct(ben), "ana", `There is no account "ana" here. Use one of these, or leave the account out: ben, support.`)
	w.wantChoice(direct(cem), "", "support shared=true")
	w.wantChoice(direct(cem), "me", accounts.ErrNone.Error())
	for _, p := range []skills.Person{ana, ben, cem} {
		w.wantChoice(inRoom(p, 2), "", "support shared=true")
		w.wantChoice(inRoom(p, 2), "support", "support shared=true")
		for _, named := range []string{"me", "ana", "ben", "nobody"} {
			w.wantChoice(inRoom(p, 2), named, personal)
		}
		w.wantChoice(inRoom(p, 3), "", personal)
		w.wantChoice(inRoom(p, 3), "support", personal)
	}
}

func TestAnUnstoredAccountIsPersonal(t *testing.T) {
	w := newWorld(t)
	unstored := accounts.Account{Service: "mail", Name: "cem"}
	if choice, err := accounts.Choose(w.db, "mail", direct(cem), "", unstored); err != nil || choice.Name != "cem" || choice.Shared {
		t.Errorf("got %+v, %v", choice, err)
	}
	if _, err := accounts.Choose(w.db, "mail", inRoom(cem, 3), "cem", unstored); !errors.Is(err, skills.ErrPersonal) {
		t.Errorf("in a room: %v", err)
	}
}

func TestOnlyAnOwnerSharesAndOnlyTheirOwn(t *testing.T) {
	w := newWorld(t)
	w.connect(ana, "other", "ana")
	for want, err := range map[string]error{
		"Only an owner":            w.share(ben, "ben", toCem),
		`account named "ben"`:      w.share(ana, "ben", toCem),
		`account named "support"`:  w.share(cem, "support", toRoom),
		"your own account":         w.share(ana, "support", accounts.Target{Person: ana.ID}),
		"as in mail:ana":           w.share(ana, "ana", toBen),
		"either a person or a roo": w.share(ana, "support", accounts.Target{}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	w.must(w.share(ana, "mail:ana", toBen))
	w.wantChoice(direct(ben), "ana", "ana shared=true")

	unshare := func(p skills.Person) error {
		return w.db.Write(func(tx *store.Tx) error { return accounts.Unshare(tx, p, "support", toRoom) })
	}
	if unshare(cem) == nil {
		t.Error("another owner took the share back")
	}
	w.must(unshare(ana))
	w.wantChoice(inRoom(ben, 2), "", skills.ErrPersonal.Error())
	w.wantChoice(direct(ben), "support", "support shared=true")
	if err := unshare(ana); err == nil || !strings.Contains(err.Error(), "not shared with #support") {
		t.Errorf("twice: %v", err)
	}
}

func TestList(t *testing.T) {
	w := newWorld(t)
	borrowed := accounts.Listing{Service: "mail", Name: "support", Holder: "Ana"}
	w.wantList(direct(ana),
		accounts.Listing{Service: "mail", Name: "ana", Own: true, Holder: "Ana"},
		accounts.Listing{Service: "mail", Name: "support", Own: true, Holder: "Ana", Shares: []accounts.Target{toBen, toCem, toRoom}})
	w.wantList(direct(ben), accounts.Listing{Service: "mail", Name: "ben", Own: true, Holder: "Ben"}, borrowed)
	w.wantList(inRoom(ana, 2), borrowed)
	w.wantList(inRoom(ana, 3))
}

func TestAnAccountDiesOnceForEachConnection(t *testing.T) {
	w := newWorld(t)
	old := w.connect(ana, "mail", "support")
	if !w.kill(old) || w.kill(old) {
		t.Error("want the first Kill alone to count")
	}
	renewed := w.connect(ana, "mail", "support")
	if renewed.ID != old.ID || renewed.Dead() || w.kill(old) {
		t.Errorf("a late failure of the old grant touched %+v", renewed)
	}
	w.wantChoice(direct(cem), "", "support shared=true")

	w.kill(w.connect(ana, "mail", "ana"))
	w.wantChoice(direct(ana), "", "ana shared=false") // never silently another mailbox

	w.must(w.db.Write(func(tx *store.Tx) error { return accounts.Delete(tx, renewed.ID) }))
	w.connect(ana, "mail", "support")
	w.wantList(direct(cem))
}

func TestMoveJoinsTwoPeople(t *testing.T) {
	w := newWorld(t)
	w.kill(w.connect(cem, "mail", "support"))
	w.must(w.share(cem, "support", accounts.Target{Room: 9, Label: "#sales"}))
	w.must(w.db.Write(func(tx *store.Tx) error { return accounts.Move(tx, ana.ID, cem.ID) }))
	w.wantList(direct(ana))
	w.wantList(direct(cem),
		accounts.Listing{Service: "mail", Name: "ana", Own: true, Holder: "Cem"},
		accounts.Listing{Service: "mail", Name: "support", Own: true, Holder: "Cem", Shares: []accounts.Target{toBen, toRoom, {Room: 9, Label: "#sales"}}})
	choice, err := accounts.Choose(w.db, "mail", direct(cem), "support")
	w.must(err)
	if secret, err := choice.Secret(w.vault); secret != "Ana's secret" {
		t.Errorf("got %q, %v", secret, err)
	}

	w.must(w.db.Write(func(tx *store.Tx) error { return accounts.Move(tx, ben.ID, ana.ID) }))
	w.wantChoice(direct(ana), "support", "support shared=true")
	w.wantList(direct(ben))
}

func TestSignInsWorkOnceAndExpire(t *testing.T) {
	w := newWorld(t)
	for state, life := range map[string]time.Duration{"open": time.Hour, "old": -time.Second} {
		signIn := accounts.SignIn{State: state, Service: "mail", Person: ben.ID, Verifier: "proof", Expires: time.Now().Add(life)}
		w.must(w.db.Write(func(tx *store.Tx) error { return accounts.Begin(tx, w.vault, signIn) }))
	}
	for _, key := range [][2]string{{"mail", "old"}, {"other", "open"}} {
		if _, found, err := accounts.Pending(w.db, w.vault, key[0], key[1]); found || err != nil {
			t.Errorf("%v: found %v, %v", key, found, err)
		}
	}
	signIn, found, err := accounts.Pending(w.db, w.vault, "mail", "open")
	if !found || signIn.Verifier != "proof" || signIn.Holder != "Ben" {
		t.Fatalf("got %+v, %v", signIn, err)
	}
	w.must(w.db.Write(func(tx *store.Tx) error { return accounts.Move(tx, ben.ID, cem.ID) }))
	for _, want := range []int64{cem.ID, 0} {
		w.must(w.db.Write(func(tx *store.Tx) error {
			got, err := accounts.Spend(tx, signIn)
			if got != want {
				t.Errorf("spent for %d, want %d", got, want)
			}
			return err
		}))
	}
}
