package textreport

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/facet/facet"
)

// quote returns the source line at a position with a caret below it, or "" if it is not to be had.
func (p *printer) quote(at facet.Position) string {
	line, ok := p.sources.Line(at.File, at.Line)
	if !ok {
		return ""
	}
	line = strings.TrimRight(line, " \t")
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
