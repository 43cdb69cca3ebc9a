// Package pack holds the written skills that ship in the binary.
package pack

import "embed"

// Files has a folder for each skill.
//
//go:embed */SKILL.md
var Files embed.FS
