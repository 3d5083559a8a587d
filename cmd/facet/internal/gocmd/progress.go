package gocmd

import (
	"fmt"
	"io"
	"os"
)

// progress shows one changing line on a terminal, and nothing elsewhere.
type progress struct{ terminal io.Writer }

func newProgress(w io.Writer) progress {
	if file, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if info, err := file.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			return progress{w}
		}
	}
	return progress{}
}

const eraseLine = "\r\x1b[K"

func (p progress) show(format string, args ...any) {
	if p.terminal != nil {
		_, _ = fmt.Fprintf(p.terminal, "%sfacet: %.70s", eraseLine, fmt.Sprintf(format, args...))
	}
}

func (p progress) clear() {
	if p.terminal != nil {
		_, _ = io.WriteString(p.terminal, eraseLine)
	}
}
