package mcp

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/foreign"
)

const maxFiles = 20

func (s *server) result(ctx context.Context, call *skills.Call, l *link, answer *sdk.CallToolResult) (result skills.Result, err error) {
	scrub, structured := s.scrub(), ""
	if answer.StructuredContent != nil {
		structured = string(encode(answer.StructuredContent))
	}
	attach := func(name, mime string, data []byte) string {
		if len(data) > 0 && strings.Contains(structured, base64.StdEncoding.EncodeToString(data)) {
			structured = ""
		}
		if answer.IsError || len(result.Files) == maxFiles {
			return "A file is left out."
		}
		return foreign.Attach(ctx, call, &result, scrub.Replace(name), mime, []byte(scrub.Replace(string(data))))
	}
	var parts []string
	for _, content := range answer.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, c.Text)
		case *sdk.ImageContent:
			parts = append(parts, attach("image", c.MIMEType, c.Data))
		case *sdk.AudioContent:
			parts = append(parts, attach("audio", c.MIMEType, c.Data))
		case *sdk.ResourceLink:
			parts = append(parts, text.Line(fmt.Sprintf("Link: %s %s %s", c.URI, c.Name, c.Description)))
		case *sdk.EmbeddedResource:
			if file := cmp.Or(c.Resource, &sdk.ResourceContents{}); file.Blob != nil {
				parts = append(parts, attach(path.Base(file.URI), file.MIMEType, file.Blob))
			} else {
				parts = append(parts, file.URI+":\n"+file.Text)
			}
		}
	}
	if structured != "" && !slices.ContainsFunc(parts, func(part string) bool { return restates(part, structured) }) {
		parts = append(parts, structured)
	}
	result.Text = cmp.Or(scrub.Replace(strings.Join(parts, "\n\n")), "The server's answer is empty.")
	if !answer.IsError {
		return result, nil
	}
	problem := &skills.Problem{What: text.Clip(result.Text, maxFailure)}
	if l.process != nil {
		problem.Fix = grantHint(l.process.Blocked())
	}
	return skills.Result{}, problem
}

// restates reports whether a text is the structured content again, or that content only wraps the text.
func restates(part, structured string) bool {
	const wrapping = 32
	var decoded any
	if json.Unmarshal([]byte(part), &decoded) != nil {
		decoded = part
	}
	return slices.ContainsFunc([]string{string(encode(decoded)), string(encode(part))}, func(form string) bool {
		return strings.Contains(structured, form) && len(structured)-len(form) <= wrapping
	})
}
