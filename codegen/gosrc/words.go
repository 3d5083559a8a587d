package gosrc

import "strings"

// identifiers splits Go text into its words.
func identifiers(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isWordChar(r) })
}

func isWordChar(r rune) bool {
	return r == '_' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= 0x80
}

func sanitize(name string) string {
	return strings.Map(func(r rune) rune {
		if isWordChar(r) && r < 0x80 {
			return r
		}
		return '_'
	}, name)
}

func wordSet(text string) map[string]bool {
	words := map[string]bool{}
	for _, word := range identifiers(text) {
		words[word] = true
	}
	return words
}

func wordIndex(text, word string) int {
	for start := 0; ; start++ {
		found := strings.Index(text[start:], word)
		if found < 0 {
			return -1
		}
		start += found
		if end := start + len(word); (start == 0 || !isWordChar(rune(text[start-1]))) && (end == len(text) || !isWordChar(rune(text[end]))) {
			return start
		}
	}
}

// isPrimary reports whether an expression has no operator outside parentheses.
func isPrimary(text string) bool {
	depth := 0
	for _, r := range text {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case depth == 0 && r != '.' && !isWordChar(r):
			return false
		}
	}
	return true
}
