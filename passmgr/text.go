package passmgr

import (
	"fmt"
	"strings"
)

// Limits on pipeline text, far above real use.
const (
	maxTextBytes = 1 << 20
	maxNesting   = 100
)

// A TextError is a fault in pipeline text.
type TextError struct {
	Column  int // in bytes, from 1
	Message string
}

// Error returns "pipeline:1:COLUMN: message".
func (e *TextError) Error() string { return fmt.Sprintf("pipeline:1:%d: %s", e.Column, e.Message) }

// An element is name, name<params>, name(inner) or name<params>(inner).
type element struct {
	name, params string
	nested       bool
	inner        []element
	offset       int
}

func (e element) errorf(format string, args ...any) error {
	return &TextError{e.offset + 1, fmt.Sprintf(format, args...)}
}

// head is the element without its inner pipeline.
func (e element) head() string {
	if e.params == "" {
		return e.name
	}
	return e.name + "<" + e.params + ">"
}

type textParser struct {
	text string
	at   int
}

func parseText(text string) ([]element, error) {
	p := textParser{text: text}
	if len(text) > maxTextBytes {
		return nil, p.errorf("the pipeline is longer than %d bytes", maxTextBytes)
	}
	list, err := p.list(0)
	if err == nil && p.at < len(text) {
		err = p.errorf("expected ',' or the end of the pipeline, found %q", text[p.at:p.at+1])
	}
	return list, err
}

func (p *textParser) errorf(format string, args ...any) error {
	return element{offset: p.at}.errorf(format, args...)
}

const blanks = " \t\r\n"

func (p *textParser) skipBlanks() { p.at = len(p.text) - len(strings.TrimLeft(p.text[p.at:], blanks)) }

func (p *textParser) accept(c byte) bool {
	p.skipBlanks()
	if p.at == len(p.text) || p.text[p.at] != c {
		return false
	}
	p.at++
	return true
}

func (p *textParser) list(depth int) ([]element, error) {
	if depth > maxNesting {
		return nil, p.errorf("the pipeline is nested more than %d deep", maxNesting)
	}
	var list []element
	for more := true; more; more = p.accept(',') {
		e, err := p.element(depth)
		if err != nil {
			return nil, err
		}
		list = append(list, e)
	}
	return list, nil
}

func (p *textParser) element(depth int) (e element, err error) {
	p.skipBlanks()
	e.offset = p.at
	for p.at < len(p.text) && strings.IndexByte("<>(),;"+blanks, p.text[p.at]) < 0 {
		p.at++
	}
	if e.name = p.text[e.offset:p.at]; e.name == "" {
		return e, p.errorf("expected the name of a pass")
	}
	if p.accept('<') {
		params, _, closed := strings.Cut(p.text[p.at:], ">")
		if !closed {
			return e, e.errorf("the options of %q have no closing '>'", e.name)
		}
		e.params = strings.Trim(params, blanks)
		p.at += len(params) + 1
	}
	if e.nested = p.accept('('); e.nested && !p.accept(')') {
		if e.inner, err = p.list(depth + 1); err != nil {
			return e, err
		}
		if !p.accept(')') {
			return e, p.errorf("expected ',' or the ')' that closes %q", e.name)
		}
	}
	return e, nil
}
