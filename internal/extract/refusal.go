package extract

import (
	"cmp"
	"fmt"

	"errand/internal/text"
	"errand/skills"
)

// A refusal is a Problem that still lacks the file's name.
type refusal struct{ what, fix string }

const splitIt = "Split it into smaller files."

var (
	errOversize  = &refusal{"is larger than 50 MB", splitIt}
	errExpands   = &refusal{"expands to more than 200 MB", splitIt}
	errPages     = &refusal{"has more than 5,000 pages", splitIt}
	errSlow      = &refusal{"takes too long to read", "Print it to a new PDF, or split it."}
	errScanned   = &refusal{"has no text: its pages are scanned pictures, or blank", "Run it through text recognition (OCR) first."}
	errEncrypted = &refusal{"is encrypted", "Save a copy without the password."}
	errCorrupt   = &refusal{"is corrupt, or is not what its name says", "Save or download it again."}
	errOldWord   = &refusal{"is in Word's old .doc format", "Save it as .docx or PDF."}
	errEmpty     = &refusal{"is empty: it has no text", "Check that it is the right file."}
	errEncoding  = &refusal{"is not UTF-8 text", `Save it as UTF-8, which spreadsheets call "CSV UTF-8".`}
	errFormat    = &refusal{"is in a format that cannot be read", "Save it as PDF, Word (.docx), HTML, Markdown, text or CSV."}
)

func (r *refusal) Error() string { return "the file " + r.what }

func (r *refusal) because(cause error) error { return fmt.Errorf("%w: %w", r, cause) }

func (r *refusal) about(name string, cause error) error {
	return &skills.Problem{What: cmp.Or(text.Clip(text.Line(name), 200), "The file") + " " + r.what + ".", Fix: r.fix, Cause: cause}
}
