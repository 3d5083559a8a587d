// Package sourcefile reads the source files that a report names.
package sourcefile

import (
	"os"
	"strings"
)

const maxSize = 16 << 20

// A Cache holds the lines of each file that was asked for.
type Cache map[string][]string

// Lines returns a file's lines without their ends, or none if it cannot be read.
func (c Cache) Lines(name string) []string {
	lines, known := c[name]
	if known {
		return lines
	}
	// The name comes from the input, and reading a pipe or a device might never end.
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && info.Size() <= maxSize {
		if data, err := os.ReadFile(name); err == nil {
			text := strings.ToValidUTF8(strings.TrimPrefix(string(data), "\ufeff"), "\ufffd")
			text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
			lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
		}
	}
	c[name] = lines
	return lines
}

// Line returns the line with a number, from 1 on, and whether there is one.
func (c Cache) Line(name string, number int) (string, bool) {
	if lines := c.Lines(name); number >= 1 && number <= len(lines) {
		return lines[number-1], true
	}
	return "", false
}
