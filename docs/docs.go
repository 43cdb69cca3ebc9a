// Package docs embeds the manual, which is also the skill with which the bot explains itself.
package docs

import "embed"

// Guide is that skill's folder.
//
//go:embed *.md *.yaml
var Guide embed.FS
