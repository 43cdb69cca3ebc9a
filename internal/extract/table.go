package extract

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"errand/internal/text"
)

const (
	// sampleLines is how far down the header may stand, and how many lines choose the separator.
	sampleLines = 50
	// maxRow is far more than a spreadsheet lets a row hold; an open quote would take in the whole file.
	maxRow = 1 << 20
)

// readTable gives each row as one section, "Name: Ana; City: Porto", under any title above the header.
func readTable(source io.Reader, emit emitter) error {
	lines := scanLines(source)
	var sample []string
	for len(sample) < sampleLines && lines.Scan() {
		sample = append(sample, lines.Text())
	}
	separator, width := layout(sample)
	if len(sample) > 0 && len(sample[0]) == 5 && strings.HasPrefix(sample[0], "sep=") {
		sample[0] = "" // Excel's hint is no row
	}
	rows := newRows(io.MultiReader(strings.NewReader(strings.Join(sample, "\n")+"\n"), &lineReader{lines: lines}), separator)
	var title, header []string
	hasRows := false
	for {
		start := rows.InputOffset()
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return textError(err)
		}
		line, _ := rows.FieldPos(0)
		switch cells := filled(row); {
		case rows.InputOffset()-start > maxRow:
			return &refusal{fmt.Sprintf("has a row of more than 1 MB at line %d", line), "Check that its quotes are closed."}
		case len(cells) == 0:
		case header != nil:
			hasRows = true
			err = emit(Section{Heading: strings.Join(title, " > "), Text: labelled(header, row)})
		case line < sampleLines && isTitle(row, width):
			title = append(title, strings.Join(cells, " "))
		default:
			header = row
		}
		if err != nil {
			return err
		}
	}
	if hasRows {
		return nil
	}
	return emit(Section{Text: strings.Join(append(title, strings.Join(filled(header), "; ")), "\n")})
}

// isTitle tells a sparse row above the header from a header that leaves only its corner empty.
func isTitle(row []string, width int) bool {
	count := len(filled(row))
	return 2*count <= width && (row[0] != "" || count < width-1)
}

func newRows(source io.Reader, separator rune) *csv.Reader {
	rows := csv.NewReader(source)
	rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes = separator, -1, true
	rows.TrimLeadingSpace = separator != '\t'
	return rows
}

// layout picks the separator that splits the most rows into the same number of cells,
// and says how many cells such a row typically fills.
func layout(sample []string) (separator rune, width int) {
	separator, best := ',', 1
	// A comma loses a tie, since it also occurs in numbers and prose.
	for _, candidate := range "\t;,|" {
		rows, _ := newRows(strings.NewReader(strings.Join(sample, "\n")), candidate).ReadAll() // lazy quotes leave no error
		filledByLength := map[int][]int{}
		for _, row := range rows {
			if count := len(filled(row)); len(row) > 1 && count > 0 {
				filledByLength[len(row)] = append(filledByLength[len(row)], count)
			}
		}
		for _, row := range rows {
			if counts := filledByLength[len(row)]; len(counts) > best || len(counts) == 1 && len(rows) == 1 {
				slices.Sort(counts)
				separator, width, best = candidate, counts[len(counts)/2], len(counts)
			}
		}
	}
	return separator, width
}

func filled(row []string) (cells []string) {
	for _, cell := range row {
		if cell = text.Line(cell); cell != "" {
			cells = append(cells, cell)
		}
	}
	return cells
}

func labelled(header, row []string) string {
	var cells []string
	for i, cell := range row {
		if cell = text.Line(cell); cell == "" {
			continue
		}
		if i < len(header) && text.Line(header[i]) != "" {
			cell = text.Line(header[i]) + ": " + cell
		}
		cells = append(cells, cell)
	}
	return strings.Join(cells, "; ")
}

// A lineReader joins scanned lines again, with the line ends that encoding/csv knows.
type lineReader struct {
	lines *bufio.Scanner
	rest  strings.Reader
}

func (r *lineReader) Read(p []byte) (int, error) {
	if r.rest.Len() == 0 && r.lines.Scan() {
		r.rest.Reset(r.lines.Text() + "\n")
	}
	if err := r.lines.Err(); err != nil {
		return 0, err
	}
	return r.rest.Read(p)
}
