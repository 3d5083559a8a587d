package cc

import (
	"os"
	"slices"
	"strings"
)

// expandResponses replaces each @FILE by the arguments in that file, as clang does. What it cannot read, or what is
// written for Windows' rules, it leaves to clang.
func expandResponses(args []string) []string {
	if slices.Contains(args, "--driver-mode=cl") || slices.Contains(args, "--rsp-quoting=windows") {
		return args
	}
	return expand(args, nil)
}

// expand is expandResponses within some open files. One that names itself again is left for clang to report.
func expand(args, open []string) (expanded []string) {
	for _, arg := range args {
		if name, ok := strings.CutPrefix(arg, "@"); ok && !slices.Contains(open, name) {
			if text, err := os.ReadFile(name); err == nil && !slices.Contains(text, 0) { // UTF-16 has zeros
				words := splitWords(strings.TrimPrefix(string(text), "\uFEFF"))
				expanded = append(expanded, expand(words, append(open, name))...)
				continue
			}
		}
		expanded = append(expanded, arg)
	}
	return expanded
}

// splitWords reads a response file: white space parts words except within quotes, and a backslash escapes any byte.
func splitWords(text string) (words []string) {
	var word []byte
	var quote byte // that is open, or 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			word = append(word, text[i])
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 || !strings.ContainsRune(" \t\r\n", rune(c)):
			word = append(word, c)
		case len(word) > 0:
			words = append(words, string(word))
			word = word[:0]
		}
	}
	if len(word) > 0 {
		words = append(words, string(word))
	}
	return words
}

// joinWords writes a response file, for clang or a linker.
func joinWords(words []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	var text strings.Builder
	for _, word := range words {
		text.WriteString(`"` + escape.Replace(word) + "\"\n")
	}
	return text.String()
}
