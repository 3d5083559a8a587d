package passmgr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/facet/facet/internal/suggest"
)

// Params are the options of a pass in pipeline text: "a" and "b=1" in name<a;b=1>. An option that the
// pass does not ask for, or whose value is malformed, makes parsing fail.
type Params struct {
	text   string
	unread []string
	known  []string
	err    error
}

func newParams(text string) *Params {
	p := &Params{text: text}
	for option := range strings.SplitSeq(text, ";") {
		if option = strings.Trim(option, blanks); option != "" {
			p.unread = append(p.unread, option)
		}
	}
	return p
}

// Flag returns true if name is given, false if no-name is, and otherwise the default.
func (p *Params) Flag(name string, byDefault bool) bool {
	p.known = append(p.known, name, "no-"+name)
	p.unread = slices.DeleteFunc(p.unread, func(option string) bool {
		given := option == name || option == "no-"+name
		if given {
			byDefault = option == name
		}
		return given
	})
	return byDefault
}

// Text returns the value of name=value, or the default.
func (p *Params) Text(name, byDefault string) string {
	p.known = append(p.known, name+"=")
	p.unread = slices.DeleteFunc(p.unread, func(option string) bool {
		value, given := strings.CutPrefix(option, name+"=")
		if given {
			byDefault = value
		}
		return given
	})
	return byDefault
}

// Int returns the value of name=value, which must not be negative, or the default.
func (p *Params) Int(name string, byDefault int) int {
	fallback := strconv.Itoa(byDefault)
	text := p.Text(name, fallback)
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 && text != fallback {
		p.err = fmt.Errorf("needs a whole number for %s, not %q", name, text)
		return byDefault
	}
	return n
}

// check returns what is wrong with the options, worded to follow the name of the pass.
func (p *Params) check() error {
	switch {
	case p.err != nil || len(p.unread) == 0:
		return p.err
	case len(p.known) == 0:
		return fmt.Errorf("takes no options, but was given %q", p.unread[0])
	}
	return fmt.Errorf("has no option %q%s", p.unread[0], didYouMean(p.unread[0], p.known))
}

func didYouMean(word string, names []string) string {
	if name := suggest.Closest(word, names); name != "" {
		return fmt.Sprintf("; did you mean %q?", name)
	}
	return ""
}
