package contacts

import (
	"cmp"
	"slices"
	"strings"
)

// A person is the contacts that share an address or an account.
type person struct {
	Contact
	known   []Contact
	sources []string
}

func (p *person) absorb(source string, c Contact) {
	p.Name, p.Email, p.Zone = cmp.Or(p.Name, c.Name), cmp.Or(p.Email, c.Email), cmp.Or(p.Zone, c.Zone)
	p.known = append(p.known, c)
	if !slices.Contains(p.sources, source) {
		p.sources = append(p.sources, source)
	}
}

// A directory merges contacts into people, in the order in which they came.
type directory struct {
	people []*person
	byKey  map[string]*person
}

func (d *directory) add(source string, c Contact) {
	keys := c.Accounts
	if c.Email != "" {
		keys = append([]string{strings.ToLower(c.Email)}, keys...)
	}
	var same *person
	for _, key := range keys {
		same = cmp.Or(same, d.byKey[key])
	}
	if same == nil {
		same = &person{}
		d.people = append(d.people, same)
	}
	if d.byKey == nil {
		d.byKey = map[string]*person{}
	}
	for _, key := range keys {
		d.byKey[key] = same
	}
	same.absorb(source, c)
}
