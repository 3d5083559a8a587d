package ir

import (
	"fmt"
	"strings"
)

// isNumber reports whether name is the number of an unnamed value.
func isNumber(name string) bool {
	for i := range len(name) {
		if name[i] < '0' || name[i] > '9' {
			return false
		}
	}
	return true
}

// quoteName spells a name as LLVM text needs it after % or @.
// A leading NUL marks a real name that consists of digits.
func quoteName(name string) string {
	if isNumber(name) {
		return name
	}
	if name[0] == 0 {
		return string(appendQuoted(nil, name[1:]))
	}
	for i := range len(name) {
		c := name[i]
		letter := c|0x20 >= 'a' && c|0x20 <= 'z'
		if digit := c >= '0' && c <= '9'; !letter && (!digit || i == 0) && strings.IndexByte("-._$", c) < 0 {
			return string(appendQuoted(nil, name))
		}
	}
	return name
}

func appendQuoted(buf []byte, s string) []byte {
	const hex = "0123456789ABCDEF"
	buf = append(buf, '"')
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			buf = append(buf, '\\', hex[c>>4], hex[c&15])
		} else {
			buf = append(buf, c)
		}
	}
	return append(buf, '"')
}

func localRef(name, prefix string, id int) string {
	if name == "" {
		return fmt.Sprintf("%%%s%d", prefix, id)
	}
	return "%" + quoteName(name)
}
