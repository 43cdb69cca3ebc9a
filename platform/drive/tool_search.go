package drive

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"errand/skills"
)

const (
	usualPage = 20
	maxPage   = 100
)

type searchArgs struct {
	Name   string `json:"name,omitempty" jsonschema:"words of the name, or their beginnings"`
	Text   string `json:"text,omitempty" jsonschema:"whole words in the content or name"`
	Folder string `json:"folder,omitempty" jsonschema:"only directly in this folder, or anywhere in this shared drive"`
	Type   string `json:"type,omitempty" jsonschema:"doc, sheet, slides, folder, pdf, image or video"`
	Owner  string `json:"owner,omitempty" jsonschema:"an address, me or others"`
	Since  string `json:"since,omitempty" jsonschema:"changed on or after YYYY-MM-DD"`
	Limit  int    `json:"limit,omitempty"`
	Page   string `json:"page,omitempty"`
}

type pageArgs struct {
	Page string `json:"page,omitempty"`
}

type query struct {
	terms string
	order string // empty for the order of relevance
	drive string // a shared drive's id; empty for everywhere
}

type listing struct {
	files      []file
	next       string
	incomplete bool
}

// literal quotes a value for a query.
func literal(value string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value) + "'"
}

// list returns up to limit files. Drive's pages can be short or empty before the end.
func (s session) list(ctx context.Context, q query, limit int, page string) (found listing, err error) {
	request := s.Files.List().Q(q.terms).Corpora("allDrives").SupportsAllDrives(true).IncludeItemsFromAllDrives(true).
		Fields("nextPageToken,incompleteSearch,files(" + listFields + ")").Context(ctx)
	if q.drive != "" {
		request.Corpora("drive").DriveId(q.drive)
	}
	if q.order != "" {
		request.OrderBy(q.order)
	}
	for found.next = page; ; {
		if found.next != "" {
			request.PageToken(found.next)
		}
		got, err := request.PageSize(int64(limit - len(found.files))).Do()
		if err != nil {
			return found, err
		}
		for _, f := range got.Files {
			found.files = append(found.files, file{File: f})
		}
		found.next, found.incomplete = got.NextPageToken, found.incomplete || got.IncompleteSearch
		if found.next == "" || len(found.files) >= limit {
			return found, nil
		}
	}
}

func (s session) search(ctx context.Context, in searchArgs) (skills.Result, error) {
	terms, err := in.filters(s.call.Asker.Zone)
	if err != nil {
		return skills.Result{}, err
	}
	q := query{order: "modifiedTime desc"}
	if in.Folder != "" {
		folder, err := s.folder(ctx, in.Folder)
		if err != nil {
			return skills.Result{}, err
		}
		if folder.isDrive() {
			q.drive = folder.Id
		}
		if len(terms) == 0 {
			q.order = "folder,name"
		}
		if len(terms) == 0 || !folder.isDrive() {
			terms = append(terms, literal(folder.Id)+" in parents")
		}
	}
	if strings.TrimSpace(in.Text) != "" {
		q.order = "" // Drive refuses to sort a search of the content
	}
	q.terms = strings.Join(append(terms, "trashed = false"), " and ")
	found, err := s.list(ctx, q, min(cmp.Or(max(in.Limit, 0), usualPage), maxPage), in.Page)
	return s.show(found, "No files found."), err
}

func (in searchArgs) filters(zone *time.Location) (terms []string, err error) {
	if len(in.Name)+len(in.Text)+len(in.Owner) > maxName {
		return nil, &skills.Problem{What: fmt.Sprintf("The search is over the limit of %d bytes.", maxName), Fix: "Use a few words."}
	}
	if name := strings.TrimSpace(in.Name); name != "" {
		terms = append(terms, "name contains "+literal(name))
	}
	if words := strings.TrimSpace(in.Text); words != "" {
		terms = append(terms, "fullText contains "+literal(words))
	}
	if in.Type != "" {
		term, err := pick("type", in.Type, map[string]string{
			"doc": "= '" + docType, "sheet": "= '" + sheetType, "slides": "= '" + slidesType, "folder": "= '" + folderType,
			"pdf": "= 'application/pdf", "image": "contains 'image/", "video": "contains 'video/",
		})
		if err != nil {
			return nil, err
		}
		terms = append(terms, "mimeType "+term+"'")
	}
	switch owner := strings.ToLower(strings.TrimSpace(in.Owner)); {
	case owner == "others":
		terms = append(terms, "not 'me' in owners")
	case owner == "me" || strings.Contains(owner, "@"):
		terms = append(terms, literal(owner)+" in owners")
	case owner != "":
		return nil, &skills.Problem{What: fmt.Sprintf("The owner %s is no address.", quoted(owner)), Fix: "Give a mail address, me or others."}
	}
	if in.Since != "" {
		day, err := time.ParseInLocation(time.DateOnly, in.Since, zone)
		if err != nil {
			return nil, &skills.Problem{What: fmt.Sprintf("%s is no date.", quoted(in.Since)), Fix: "Write since as YYYY-MM-DD."}
		}
		terms = append(terms, "modifiedTime >= "+literal(day.UTC().Format(time.RFC3339)))
	}
	return terms, nil
}

// pick looks an argument up among its choices.
func pick(argument, value string, choices map[string]string) (string, error) {
	if choice, ok := choices[strings.ToLower(strings.TrimSpace(value))]; ok {
		return choice, nil
	}
	return "", &skills.Problem{
		What: fmt.Sprintf("The %s cannot be %s here.", argument, quoted(value)),
		Fix:  "Use one of: " + strings.Join(slices.Sorted(maps.Keys(choices)), ", ") + ".",
	}
}

func (s session) listDrives(ctx context.Context, in pageArgs) (skills.Result, error) {
	request := s.Drives.List().PageSize(maxPage).Context(ctx)
	if in.Page != "" {
		request.PageToken(in.Page)
	}
	got, err := request.Do()
	if err != nil {
		return skills.Result{}, err
	}
	found := listing{next: got.NextPageToken}
	for _, drive := range got.Drives {
		found.files = append(found.files, asFile(drive))
	}
	return s.show(found, "No shared drives found."), nil
}

// show puts the notes first, where a result that is cut short keeps them.
func (s session) show(found listing, none string) skills.Result {
	var notes string
	if found.next != "" {
		notes += fmt.Sprintf("There are more: repeat the call with page %q.\n", found.next)
	}
	if found.incomplete {
		notes += "Drive did not search every shared drive. Name one as the folder to search it.\n"
	}
	return skills.Result{Text: notes + cmp.Or(s.lines(found.files), none)}
}

func (s session) lines(files []file) string {
	lines := make([]string, len(files))
	for i, f := range files {
		lines[i] = s.line(f)
	}
	return strings.Join(lines, "\n")
}
