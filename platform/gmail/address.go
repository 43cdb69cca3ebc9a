package gmail

import (
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/idna"

	"errand/internal/text"
	"errand/skills"
)

const maxRecipients = 100

var (
	// No quotes, "%" or "!": with those, an address in one domain can stand for one in another.
	plainAddress = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[\w#$&'*+/=?^{|}~.-]{1,128}@[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63}){1,9}$`)
	})
	bracketed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<([^\s<>@]+@[^\s<>@]+)>`) })
)

type people []*mail.Address

func parseList(list string) (people, error) {
	return (&mail.AddressParser{WordDecoder: wordDecoder()}).ParseList(list)
}

// people reads the address headers of received mail, whose names often lack the quotes that they need.
func (m message) people(headers ...string) (found people) {
	for _, header := range headers {
		for _, value := range m.values(header) {
			parsed, err := parseList(value)
			if err != nil {
				for _, match := range bracketed().FindAllStringSubmatch(value, -1) {
					parsed = append(parsed, &mail.Address{Address: match[1]})
				}
			}
			found = append(found, parsed...)
		}
	}
	return found
}

// recipients reads the addresses that a mail is to go to, and refuses whatever is not plainly one.
func (box *mailbox) recipients(entries []string) (found people, err error) {
	for _, entry := range entries {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		} else if strings.EqualFold(entry, me) {
			entry = box.call.Account.Name
		}
		parsed, err := parseList(entry)
		if err != nil || strings.ContainsAny(entry, "\r\n") {
			return nil, notAnAddress(entry)
		}
		found = append(found, parsed...)
	}
	return found, nil
}

func notAnAddress(entry string) error {
	return &skills.Problem{
		What: fmt.Sprintf("%q is not a mail address that I can send to.", text.Clip(entry, 100)),
		Fix:  "Write it as name@example.com; people_find turns a name into an address.",
	}
}

// tidy returns the address in ASCII, so that a look-alike domain shows on the approval card.
func tidy(person *mail.Address) (*mail.Address, error) {
	local, domain, _ := strings.Cut(person.Address, "@")
	domain, err := idna.Lookup.ToASCII(domain)
	if err != nil || !plainAddress().MatchString(local+"@"+domain) {
		return nil, notAnAddress(person.Address)
	}
	name := text.Head(text.Line(person.Name), 100)
	// A name must not pass for an address, nor hold text that the recipient's program would decode.
	if strings.ContainsAny(name, "@<>") || strings.Contains(name, "=?") {
		name = ""
	}
	return &mail.Address{Name: name, Address: local + "@" + domain}, nil
}

func (p people) has(person *mail.Address) bool {
	return slices.ContainsFunc(p, func(other *mail.Address) bool { return strings.EqualFold(other.Address, person.Address) })
}

func (p people) without(others people) people { return slices.DeleteFunc(slices.Clone(p), others.has) }

// addresses returns the bare addresses in lower case, sorted, each once.
func (p people) addresses() []string {
	var list []string
	for _, person := range p {
		list = append(list, strings.ToLower(person.Address))
	}
	slices.Sort(list)
	return slices.Compact(list)
}

func (p people) String() string {
	var shown []string
	for _, person := range p {
		switch {
		case person.Name == "":
			shown = append(shown, person.Address)
		case strings.Contains(person.Name, ","):
			shown = append(shown, fmt.Sprintf("%q <%s>", person.Name, person.Address))
		default:
			shown = append(shown, fmt.Sprintf("%s <%s>", person.Name, person.Address))
		}
	}
	return strings.Join(shown, ", ")
}
