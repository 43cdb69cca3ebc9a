package people

import (
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zone files
	"unicode"

	"errand/internal/store"
)

// ParseZone finds an IANA zone as people type it: "europe/berlin", "New York", "utc".
func ParseZone(typed string) (*time.Location, bool) {
	name := strings.Join(strings.Fields(typed), "_")
	if name == "" || strings.EqualFold(name, "Local") {
		return nil, false
	}
	for _, region := range []string{"", "Europe/", "America/", "Asia/", "Africa/", "Australia/", "Pacific/"} {
		for _, spelling := range []string{name, capitalise(name), strings.ToUpper(name)} {
			if zone, err := time.LoadLocation(region + spelling); err == nil {
				return zone, true
			}
		}
	}
	return nil, false
}

func capitalise(name string) string {
	previous := '/'
	return strings.Map(func(r rune) rune {
		starts := !unicode.IsLetter(previous)
		if previous = r; starts {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, name)
}

// SetZone sets a person's own time zone.
func SetZone(tx *store.Tx, person int64, zone *time.Location) error {
	return tx.Exec(`UPDATE people SET zone = $1 WHERE id = $2`, zone.String(), person)
}
