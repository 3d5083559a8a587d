package gocmd

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// A unit is a package that the build may rewrite.
type unit struct {
	*listed
	key      string            // in the cache
	texts    map[string][]byte // by path, as they went into the key
	prefix   string            // of the names that are added
	hasLoops bool
	// generic units get code for each instantiation, so they depend on their importers too.
	generic   bool
	importers []*unit
}

// These spare a cached build the parsing. A match too many costs only time.
var (
	loopSign    = regexp.MustCompile(`\bfor\b`)
	genericSign = regexp.MustCompile(`(?m)^(func |type |\t)[\pL\w]+\[\s*[\pL\w]+(,\s*[\pL\w]+)* [^\]]`)
)

// findUnits returns the packages that have loops to rewrite, with their keys.
func (b *build) findUnits() ([]*unit, error) {
	self, err := selfIdentity()
	if err != nil {
		return nil, err
	}
	base := digest(self, fmt.Sprint(b.toolchain), digest(b.settings...), digest(b.in.flags...))
	keys := map[string]string{}
	var units []*unit
	for _, p := range b.pkgs {
		parts := []string{base, p.ImportPath, p.Dir, fmt.Sprint(p.Module)}
		for _, path := range p.Imports {
			parts = append(parts, keys[path])
		}
		u, rewritable := &unit{listed: p, texts: map[string][]byte{}}, b.toolchain.rewritable(p)
		for _, path := range p.paths(p.GoFiles, p.CgoFiles, p.HFiles) {
			parts = append(parts, path)
			if _, replaced := b.in.overlay[path]; !rewritable && !replaced {
				continue // the version says what it holds
			}
			text, _ := b.in.readFile(path) // the go command reports a file that cannot be read
			parts, u.texts[path] = append(parts, string(text)), text
			u.hasLoops = u.hasLoops || loopSign.Match(text)
			u.generic = u.generic || genericSign.Match(text)
		}
		if rewritable && u.hasLoops {
			texts := b.testTexts(u)
			maps.Copy(texts, u.texts)
			u.prefix = unusedPrefix("facet_", texts)
			parts = append(parts, u.prefix)
		}
		if rewritable {
			units = append(units, u)
		}
		u.key = digest(parts...)
		keys[p.ImportPath] = u.key
	}
	for _, u := range units {
		if u.generic && u.hasLoops {
			b.addImporters(u, units, keys)
		}
	}
	return slices.DeleteFunc(units, func(u *unit) bool { return !u.hasLoops || u.Incomplete }), nil
}

// testTexts returns the tests that share the unit's scope, and so that of the added files.
func (b *build) testTexts(u *unit) map[string][]byte {
	texts := map[string][]byte{}
	if b.in.verb == "test" {
		for _, path := range u.paths(u.TestGoFiles) {
			texts[path], _ = b.in.readFile(path)
		}
	}
	return texts
}

func (b *build) addImporters(u *unit, units []*unit, keys map[string]string) {
	parts := []string{u.key}
	for _, other := range units {
		if other != u && !slices.Contains(other.Deps, u.ImportPath) {
			continue
		}
		u.importers = append(u.importers, other)
		parts = append(parts, keys[other.ImportPath])
		if b.in.verb == "test" {
			for _, path := range other.paths(other.TestGoFiles, other.XTestGoFiles) {
				text, _ := b.in.readFile(path)
				parts = append(parts, string(text))
			}
		}
	}
	u.key = digest(parts...)
}
