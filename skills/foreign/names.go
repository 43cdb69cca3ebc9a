package foreign

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"errand/internal/text"
)

const maxName = 64

// ToolNames returns a valid and unique tool name for each original.
func ToolNames(skill string, originals []string) []string {
	return unique(originals, func(original string) string { return skill + "_" + cmp.Or(keep(original, "-"), "tool") })
}

// ArgumentNames does the same for arguments, in which models take fewer signs.
func ArgumentNames(originals []string) []string {
	return unique(originals, func(original string) string {
		name := keep(original, "")
		if name == "" || !isLetter(rune(name[0])) {
			return "arg_" + name
		}
		return name
	})
}

// unique tells clashing names apart by a hash of the original, not by a count, so that a name and the
// standing rules on it never pass to another tool when the list changes order.
func unique(originals []string, valid func(string) string) []string {
	wanted := map[string]int{}
	for _, original := range originals {
		wanted[valid(original)]++
	}
	names, taken := make([]string, len(originals)), map[string]bool{}
	for i, original := range originals {
		plain := valid(original)
		name := plain
		yields := len(plain) > maxName || wanted[plain] > 1 && !strings.HasSuffix(plain, original)
		for seed := original; yields || taken[name]; seed += "+" {
			hash := sha256.Sum256([]byte(seed))
			name = fmt.Sprintf("%s_%x", text.Head(plain, maxName-7), hash[:3])
			yields = wanted[name] > 0
		}
		names[i], taken[name] = name, true
	}
	return names
}

// keep joins the runs of letters, digits, underscores and the extra signs with underscores.
func keep(s, extra string) string {
	runs := strings.FieldsFunc(s, func(r rune) bool {
		return !isLetter(r) && (r < '0' || r > '9') && !strings.ContainsRune("_"+extra, r)
	})
	return strings.Trim(strings.Join(runs, "_"), "_-")
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
