package iset

import (
	"fmt"
	"strconv"
	"strings"
)

// A SyntaxError reports text that is not valid set notation, or is past a limit.
type SyntaxError struct {
	Line, Column int // counted from 1; columns are bytes
	Message      string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message) }

func errorAt(text string, offset int, message string) *SyntaxError {
	before := text[:offset]
	return &SyntaxError{1 + strings.Count(before, "\n"), offset - strings.LastIndexByte(before, '\n'), message}
}

type tokenKind int

const (
	endToken tokenKind = iota
	nameToken
	numberToken
	symbolToken // punctuation or a keyword, in one spelling
)

type token struct {
	kind   tokenKind
	text   string
	offset int
}

func (t token) String() string {
	if t.kind == endToken {
		return "the end of the text"
	}
	return strconv.Quote(t.text)
}

func isKeyword(word string) bool {
	switch strings.ToLower(word) {
	case "and", "or", "not", "implies", "exists", "true", "false", "mod", "floor", "ceil", "floord", "ceild", "min", "max":
		return true
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func identifierLength(text string) int {
	n := 0
	for n < len(text) && (text[n] == '_' || 'a' <= text[n]|0x20 && text[n]|0x20 <= 'z' || n > 0 && isDigit(text[n])) {
		n++
	}
	for n > 0 && n < len(text) && text[n] == '\'' {
		n++
	}
	return n
}

// symbols lists each spelling, longest first, with the one that the parser sees.
var symbols = [...][2]string{
	{"->", "->"}, {"<=", "<="}, {">=", ">="}, {"!=", "!="}, {"==", "="}, {"&&", "and"}, {"||", "or"},
	{`/\`, "and"}, {`\/`, "or"}, {"&", "and"}, {"|", "or"}, {"!", "not"}, {"%", "mod"},
}

func tokenize(text string) ([]token, error) {
	var tokens []token
	for offset := 0; offset < len(text); {
		if strings.IndexByte(" \t\r\n", text[offset]) >= 0 {
			offset++
			continue
		}
		if text[offset] == '#' {
			comment, _, _ := strings.Cut(text[offset:], "\n")
			offset += len(comment)
			continue
		}
		t, length := firstToken(text[offset:])
		if length == 0 {
			return nil, errorAt(text, offset, fmt.Sprintf("unexpected character %q", text[offset:offset+1]))
		}
		t.offset = offset
		tokens = append(tokens, t)
		offset = offset + length
	}
	return append(tokens, token{offset: len(text)}), nil
}

func firstToken(text string) (t token, length int) {
	if n := identifierLength(text); n > 0 {
		if isKeyword(text[:n]) {
			return token{kind: symbolToken, text: strings.ToLower(text[:n])}, n
		}
		return token{kind: nameToken, text: text[:n]}, n
	}
	for length < len(text) && isDigit(text[length]) {
		length++
	}
	if length > 0 {
		return token{kind: numberToken, text: text[:length]}, length
	}
	if text[0] == '"' {
		quoted, _ := strconv.QuotedPrefix(text)
		name, _ := strconv.Unquote(quoted)
		return token{kind: nameToken, text: name}, len(quoted)
	}
	for _, s := range &symbols {
		if strings.HasPrefix(text, s[0]) {
			return token{kind: symbolToken, text: s[1]}, len(s[0])
		}
	}
	if strings.IndexByte("[]{}(),:;+-*/<>=?", text[0]) >= 0 {
		return token{kind: symbolToken, text: text[:1]}, 1
	}
	return t, 0
}
