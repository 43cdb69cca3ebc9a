package gmail

import (
	"context"
	"net/http"
	"slices"
	"strings"

	api "google.golang.org/api/gmail/v1"

	"errand/platform/google"
	"errand/skills"
)

type labels []*api.Label

func (box *mailbox) labels(ctx context.Context) (labels, error) {
	list, err := box.users.Labels.List(me).Context(ctx).Do()
	if err != nil {
		return nil, err
	}
	return list.Labels, nil
}

// labelsMeanwhile fetches the names for a reader, who is better served by mail without them than by an error.
func (box *mailbox) labelsMeanwhile(ctx context.Context) func() labels {
	wait := meanwhile(ctx, box.labels)
	return func() labels {
		known, _ := wait()
		return known
	}
}

// labelName writes Gmail's own labels as people do: CATEGORY_SOCIAL is "social".
func labelName(label *api.Label) string {
	if label.Type == "user" {
		return label.Name
	}
	return strings.ToLower(strings.TrimPrefix(label.Id, "CATEGORY_"))
}

// find matches as Gmail does when it refuses a duplicate. The person's "Social" comes before Gmail's.
func (l labels) find(name string) *api.Label {
	plain := strings.NewReplacer(" ", "-", "/", "-").Replace
	for _, nameOf := range []func(*api.Label) string{func(label *api.Label) string { return label.Name }, labelName} {
		if at := slices.IndexFunc(l, func(label *api.Label) bool { return strings.EqualFold(plain(nameOf(label)), plain(name)) }); at >= 0 {
			return l[at]
		}
	}
	return nil
}

// of names the labels of a mail that are worth a reader's time.
func (l labels) of(m message) string {
	var names []string
	for _, id := range m.LabelIds {
		label := &api.Label{Id: id}
		if at := slices.IndexFunc(l, func(known *api.Label) bool { return known.Id == id }); at >= 0 {
			label = l[at]
		}
		if id != "CATEGORY_PERSONAL" {
			names = append(names, labelName(label))
		}
	}
	return strings.Join(names, ", ")
}

func (l labels) String() string {
	var own, system []string
	for _, label := range l {
		if label.Type == "user" {
			own = append(own, label.Name)
		} else {
			system = append(system, labelName(label))
		}
	}
	slices.Sort(own)
	slices.Sort(system)
	return strings.TrimSpace(lines([]skills.Detail{
		{Label: "Own labels", Value: strings.Join(own, ", ")}, {Label: "Gmail's labels", Value: strings.Join(system, ", ")},
	}))
}

func (box *mailbox) listLabels(ctx context.Context, _ struct{}) (skills.Result, error) {
	known, err := box.labels(ctx)
	return skills.Result{Text: known.String()}, err
}

// createLabel is safe to repeat, since Gmail refuses a second label of the same name.
func (box *mailbox) createLabel(ctx context.Context, name string) (*api.Label, error) {
	label, err := box.users.Labels.Create(me, &api.Label{Name: name, LabelListVisibility: "labelShow", MessageListVisibility: "show"}).Context(ctx).Do()
	if google.Status(err) == http.StatusConflict {
		if known, _ := box.labels(ctx); known.find(name) != nil {
			return known.find(name), nil
		}
	}
	return label, err
}
