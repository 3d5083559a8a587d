package llvm

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/facet/facet/ir"
)

type tokenKind uint8

const (
	tokEOF      tokenKind = iota
	tokPunct              // one character
	tokWord               // a keyword, or ...
	tokNumber             // an integer or floating-point literal
	tokString             // "…"
	tokLabel              // name: or "name":
	tokLocal              // %name
	tokGlobal             // @name
	tokComdat             // $name
	tokMetadata           // !name or !12
	tokHash               // #3 or #dbg_value
)

// A token also holds all of the lexer's state, so that assigning one rewinds the input.
type token struct {
	kind      tokenKind
	spaced    bool // white space comes before it
	firstOn   bool // it starts its line
	line, col int32
	end       int32
	endLine   int32 // the line of end, which differs from line after a string with line breaks
	lineStart int32 // where endLine begins
	text      string
}

type lexer struct {
	file, src string
	tok       token
}

func (l *lexer) pos(t token) ir.Pos { return ir.Pos{File: l.file, Line: int(t.line), Col: int(t.col)} }

func (l *lexer) failAt(t token, format string, args ...any) {
	panic(&ir.Error{Pos: l.pos(t), Message: fmt.Sprintf(format, args...)})
}

func (l *lexer) expected(what string) {
	found := "the end of the file"
	if l.tok.kind != tokEOF {
		found = strconv.Quote(l.tok.text[:min(len(l.tok.text), 40)])
	}
	l.failAt(l.tok, "expected %s, found %s", what, found)
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isNameByte(c byte) bool {
	return (c|0x20)-'a' < 26 || isDigit(c) || c == '.' || c == '_' || c == '-' || c == '$'
}

// scan moves to the next token.
func (l *lexer) scan() {
	t, src := &l.tok, l.src
	i := l.skipSpace(int(t.end))
	t.spaced, t.firstOn = i > int(t.end), t.endLine > t.line
	t.line, t.col = t.endLine, int32(i)-t.lineStart+1
	start := i
	if i == len(src) {
		t.kind, t.text, t.end = tokEOF, "", int32(i)
		return
	}
	c := src[i]
	i++
	switch sigil := strings.IndexByte("%@$!#", c); {
	case sigil >= 0:
		t.kind = tokLocal + tokenKind(sigil)
		if sigil < 3 && i < len(src) && src[i] == '"' {
			i = l.skipString(i + 1)
		}
		for i < len(src) && src[i-1] != '"' && (isNameByte(src[i]) || c == '!' && src[i] == '\\') {
			i++
		}
		if i == start+1 {
			t.kind = tokPunct
		}
	case c == '"':
		t.kind, i = tokString, l.skipString(i)
	case isNameByte(c) || c == '+':
		if t.kind = tokWord; isDigit(c) || c == '-' || c == '+' {
			t.kind = tokNumber
		}
		for i < len(src) && (isNameByte(src[i]) || src[i] == '+' && t.kind == tokNumber) {
			i++
		}
	case c > ' ' && c < 0x7F:
		t.kind = tokPunct
	default:
		l.failAt(*t, "unexpected byte 0x%02X: is this LLVM text?", c)
	}
	if i < len(src) && src[i] == ':' && (t.kind >= tokWord && t.kind <= tokString || t.kind == tokComdat) {
		t.kind = tokLabel
		i++
	}
	t.text, t.end = src[start:i], int32(i)
	if quote := strings.IndexByte(t.text, '"'); quote >= 0 && t.kind != tokString &&
		strings.Contains(unquote(strings.TrimSuffix(t.text[quote:], ":")), "\x00") {
		l.failAt(*t, "a name cannot contain a NUL character")
	}
}

func (l *lexer) skipSpace(i int) int {
	src := l.src
	for ; i < len(src); i++ {
		switch src[i] {
		case ' ', '\t':
		case '\n', '\r':
			l.countLines(i, i+1)
		case ';':
			n := strings.IndexAny(src[i:], "\n\r")
			if n < 0 {
				return len(src)
			}
			i += n - 1
		case '/':
			if !strings.HasPrefix(src[i:], "/*") {
				return i
			}
			n := strings.Index(src[i+2:], "*/")
			if n < 0 {
				return i
			}
			l.countLines(i, i+n+2)
			i += n + 3
		default:
			return i
		}
	}
	return i
}

// skipString returns the end of the string whose contents start at i.
func (l *lexer) skipString(i int) int {
	n := strings.IndexByte(l.src[i:], '"')
	if n < 0 {
		l.failAt(l.tok, "this string has no closing quote")
	}
	l.countLines(i, i+n)
	return i + n + 1
}

// countLines notes the lines that end in src[from:to], whether with LF, CR LF or CR.
func (l *lexer) countLines(from, to int) {
	for i := from; i < to; i++ {
		if c := l.src[i]; c == '\n' || c == '\r' && !strings.HasPrefix(l.src[i:], "\r\n") {
			l.tok.endLine++
			l.tok.lineStart = int32(i + 1)
		}
	}
}

func (l *lexer) peek() token {
	current := l.tok
	l.scan()
	next := l.tok
	l.tok = current
	return next
}

// name returns what a name or label token names, without its sigil and quotes.
func (t token) name() string {
	s := t.text[1:]
	if t.kind == tokLabel {
		s = t.text[:len(t.text)-1]
	}
	if s[0] != '"' {
		return s
	}
	if s = unquote(s); strings.Trim(s, "0123456789") == "" {
		return "\x00" + s // how package ir tells %"1" from %1
	}
	return s
}

func unquote(s string) string {
	s = s[1 : len(s)-1]
	if !strings.Contains(s, `\`) {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '\\' && i+1 < len(s) && s[i+1] == '\\' {
			i++
		} else if c == '\\' && i+2 < len(s) {
			if v, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c = byte(v)
				i += 2
			}
		}
		out = append(out, c)
	}
	return string(out)
}
