package gtts

import (
	"cmp"
	"slices"
	"strings"

	"errand/skills"
)

const languages = "af am ar bg bn bs ca cs cy da de el en es et eu fi fr fr-CA gl gu ha hi hr hu id is it iw ja jw km kn ko " +
	"la lt lv ml mr ms my ne nl no pa pl pt pt-PT ro ru si sk sq sr su sv sw ta te th tl tr uk ur vi yue zh-CN zh-TW"

// Language maps a language tag to the service's own code. Empty means English.
func Language(tag string) (string, error) {
	base, rest, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(cmp.Or(strings.TrimSpace(tag), "en"), "_", "-")), "-")
	variants := strings.Split(rest, "-")
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(variants, name) })
	}
	switch {
	case base == "zh" && has("hk", "mo", "yue"):
		return "yue", nil
	case base == "zh" && has("tw", "hant"):
		return "zh-TW", nil
	case base == "fr" && has("ca"):
		return "fr-CA", nil
	case base == "pt" && has("pt"):
		return "pt-PT", nil
	}
	aliases := map[string]string{"he": "iw", "jv": "jw", "nb": "no", "nn": "no", "fil": "tl", "zh": "zh-CN"}
	if code := cmp.Or(aliases[base], base); slices.Contains(strings.Fields(languages), code) {
		return code, nil
	}
	return "", &skills.Problem{What: "Google's speech service does not speak that language.", Fix: "Use one of these codes: " + languages + "."}
}
