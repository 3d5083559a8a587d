package textreport

import (
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/facet/facet"
)

// sources holds the lines of the files read so far; none for a file that cannot be read.
type sources map[string][]string

func (s sources) lines(file string) []string {
	lines, read := s[file]
	if read {
		return lines
	}
	// The name comes from the input, and reading a pipe or a device might never end.
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
		if data, err := os.ReadFile(file); err == nil {
			lines = strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n")
		}
	}
	s[file] = lines
	return lines
}

// quote returns the source line at a position with a caret below it, or "" if it is not to be had.
func (s sources) quote(at facet.Position) string {
	lines := s.lines(at.File)
	if at.Line < 1 || at.Line > len(lines) {
		return ""
	}
	line := strings.TrimRight(lines[at.Line-1], " \t\r")
	text := fmt.Sprintf("%6d | %s\n", at.Line, strings.Map(printable, line))
	if at.Column >= 1 && at.Column <= len(line) {
		text += "       | " + strings.Map(blank, line[:at.Column-1]) + "^\n"
	}
	return text
}

func printable(r rune) rune {
	if r != '\t' && unicode.IsControl(r) {
		return unicode.ReplacementChar
	}
	return r
}

func blank(r rune) rune {
	if r == '\t' {
		return r
	}
	return ' '
}
