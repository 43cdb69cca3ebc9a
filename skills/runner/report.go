package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"errand/skills"
	"errand/skills/sandbox"
)

const (
	maxProposals = 3
	maxStderr    = 8000
)

// report puts how a run ended first, since the end of a long result goes behind a handle.
func (r *Runner) report(skill Skill, run sandbox.Result) skills.Result {
	var result skills.Result
	var parts []string
	if run.Exit != 0 || run.Limit != "" {
		parts = append(parts, ending(run))
	}
	if len(run.Blocked) > 0 {
		parts = append(parts, "Network access was refused to "+strings.Join(run.Blocked, ", ")+".")
	}
	missing := missingPackages(run.Stderr + "\n" + run.Stdout)
	if run.Exit == 0 {
		missing = missingPackages(run.Stderr) // the output may just be a log that was printed
	}
	if r.Offline {
		run.Blocked = nil // a grant would not help
	}
	if skill.ID != "" {
		result.Proposes = proposals(skill, run.Blocked, missing)
	} else if len(run.Blocked)+len(missing) > 0 {
		parts = append(parts, "Only a skill can have hosts and packages: pass its skill_id.")
	}
	if stdout := strings.TrimRight(run.Stdout, "\n"); stdout != "" {
		parts = append(parts, stdout)
	}
	if stderr := lastPart(run.Stderr, maxStderr); stderr != "" {
		parts = append(parts, "stderr:\n"+stderr)
	}
	result.Text = cmp.Or(strings.Join(parts, "\n"), "Done, with no output.")
	return result
}

func ending(run sandbox.Result) string {
	if run.Limit != "" {
		return "Stopped at its " + run.Limit + "."
	}
	if run.Exit == 137 {
		return "Exit code 137: it was killed, perhaps for using too much memory."
	}
	return fmt.Sprintf("Exit code %d.", run.Exit)
}

func lastPart(text string, limit int) string {
	if text = strings.TrimSpace(text); len(text) > limit {
		return "…" + strings.ToValidUTF8(text[len(text)-limit:], "")
	}
	return text
}

func proposals(skill Skill, hosts, packages []string) (all []skills.Proposal) {
	type arguments struct {
		SkillID  string   `json:"skill_id"`
		Host     string   `json:"host,omitempty"`
		Packages []string `json:"packages,omitempty"`
	}
	propose := func(tool string, args arguments) {
		encoded, _ := json.Marshal(args)
		all = append(all, skills.Proposal{Tool: tool, Arguments: encoded})
	}
	if packages = slices.DeleteFunc(packages, func(name string) bool { return slices.Contains(skill.Packages, name) }); len(packages) > 0 {
		propose("skill_add_packages", arguments{SkillID: skill.ID, Packages: packages[:min(len(packages), maxProposals)]})
	}
	for _, host := range hosts[:min(len(hosts), maxProposals-len(all))] {
		propose("skill_grant", arguments{SkillID: skill.ID, Host: host})
	}
	return all
}

var missingModule = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`No module named '?([A-Za-z][\w.]*)|Cannot find (?:module|package) '((?:@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*)['/]`)
})

// missingPackages guesses, from Python's and Node's errors, what to install.
func missingPackages(output string) (packages []string) {
	for _, match := range missingModule().FindAllStringSubmatch(output, 20) {
		name := "npm:" + match[2]
		if match[1] != "" {
			name = "pip:" + distribution(match[1])
		}
		if !slices.Contains(packages, name) {
			packages = append(packages, name)
		}
	}
	return packages
}

// distribution knows the common modules whose own name on PyPI is missing or someone else's.
func distribution(module string) string {
	known := map[string]string{
		"PIL": "pillow", "yaml": "pyyaml", "bs4": "beautifulsoup4", "cv2": "opencv-python-headless", "sklearn": "scikit-learn",
		"skimage": "scikit-image", "docx": "python-docx", "pptx": "python-pptx", "fitz": "pymupdf", "dotenv": "python-dotenv",
		"dateutil": "python-dateutil", "jwt": "pyjwt", "Crypto": "pycryptodome", "OpenSSL": "pyopenssl", "serial": "pyserial",
		"git": "gitpython", "github": "pygithub", "magic": "python-magic", "psycopg2": "psycopg2-binary", "attr": "attrs",
		"Bio": "biopython", "dns": "dnspython", "slugify": "python-slugify", "frontmatter": "python-frontmatter",
		"websocket": "websocket-client", "telegram": "python-telegram-bot", "pdfminer": "pdfminer.six", "pkg_resources": "setuptools",
		"googleapiclient": "google-api-python-client", "google": "google-genai", "google.genai": "google-genai",
		"google.auth": "google-auth", "google.oauth2": "google-auth", "google.protobuf": "protobuf", "google.generativeai": "google-generativeai",
	}
	top, _, _ := strings.Cut(module, ".")
	return cmp.Or(known[module], known[top], strings.ToLower(strings.ReplaceAll(top, "_", "-")))
}
