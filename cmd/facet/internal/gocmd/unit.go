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
	units, keys, err := b.findKeys()
	for _, u := range units {
		if u.generic && u.hasLoops {
			b.addImporters(u, units, keys)
		}
	}
	return slices.DeleteFunc(units, func(u *unit) bool { return !u.hasLoops || u.Incomplete }), err
}

// findKeys returns the packages that can be rewritten, and by import path a digest of every package and its dependencies.
func (b *build) findKeys() ([]*unit, map[string]string, error) {
	self, err := selfIdentity()
	if err != nil {
		return nil, nil, err
	}
	base := digest(self, fmt.Sprint(b.toolchain), digest(b.settings...), digest(b.in.flags...), fmt.Sprint(b.in.isOn("trimpath")))
	keys := map[string]string{}
	var units []*unit
	for _, p := range b.pkgs {
		parts := []string{base, p.ImportPath, p.Dir, fmt.Sprint(p.Module), b.variants[p.ImportPath]}
		for _, path := range p.Imports {
			parts = append(parts, keys[path])
		}
		u := &unit{listed: p, texts: map[string][]byte{}}
		rewritable := b.toolchain.rewritable(p)
		for _, path := range p.paths(p.GoFiles, p.CgoFiles) {
			parts = append(parts, path)
			if _, replaced := b.in.overlay[path]; !rewritable && !replaced {
				continue // the version says what it holds
			}
			text, _ := b.in.readFile(path) // the go command reports a file that cannot be read
			parts = append(parts, string(text))
			u.texts[path] = text
			u.hasLoops = u.hasLoops || loopSign.Match(text)
			u.generic = u.generic || genericSign.Match(text)
		}
		if rewritable && u.hasLoops {
			texts := b.testTexts(u)
			maps.Copy(texts, u.texts)
			u.prefix = unusedPrefix("facet_", texts)
			parts = append(parts, u.prefix, redeclaredIn(b.testTexts(u), optionalNames))
		}
		if rewritable {
			units = append(units, u)
		}
		u.key = digest(parts...)
		keys[p.ImportPath] = u.key
	}
	return units, keys, nil
}

// testTexts returns the tests that share the unit's scope, and so that of the added files.
func (b *build) testTexts(u *unit) map[string][]byte {
	if b.in.verb != "test" {
		return map[string][]byte{}
	}
	return readAll(u.paths(u.TestGoFiles), b.in.readFile)
}

// readAll leaves it to the go command to report a file that cannot be read.
func readAll(paths []string, read func(string) ([]byte, error)) map[string][]byte {
	texts := map[string][]byte{}
	for _, path := range paths {
		texts[path], _ = read(path)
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
