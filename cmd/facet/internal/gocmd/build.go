package gocmd

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/facet/facet"
	"github.com/facet/facet/cmd/facet/internal/cli"
	"github.com/facet/facet/ir/gossa"
)

// A build makes the overlay for one invocation of the go command.
type build struct {
	in       *invocation
	options  facet.Options
	settings []string // the flags that gave options
	stderr   io.Writer
	progress progress

	toolchain toolchain
	cache     cache
	overlay   map[string]string
	loops     int   // how many the overlay rewrites
	unread    error // why some package could not be loaded; it matters only if the go command accepts it
}

// A unit is a package that the build may rewrite.
type unit struct {
	*listed
	key      string
	hasLoops bool
	// generic units get code for each instantiation, so they depend on their importers too.
	generic   bool
	importers []*unit
}

// namedFiles is the import path of a package that was given as a list of files.
const namedFiles = "command-line-arguments"

func newBuild(env cli.Env, in *invocation, options facet.Options, settings []string) (*build, error) {
	b := &build{in: in, options: options, settings: settings, stderr: env.Stderr, progress: newProgress(env.Stderr), overlay: map[string]string{}}
	maps.Copy(b.overlay, in.overlay)
	return b, checkOptions(options)
}

// optimize fills the overlay. Packages that do not load are left for the go command to complain of.
func (b *build) optimize(ctx context.Context) (err error) {
	defer b.progress.clear()
	if b.in.verb != "test" && slices.ContainsFunc(b.in.patterns, func(p string) bool { return strings.Contains(p, "@") && !filepath.IsAbs(p) }) {
		b.warn("nothing is optimized: the go command cannot overlay the module cache; build from a checkout")
		return nil
	}
	if b.cache, err = openCache(); err != nil {
		return err
	}
	defer b.cache.trim()
	toolchainFound := make(chan error, 1)
	go func() {
		var err error
		b.toolchain, err = findToolchain(ctx, b.in.dir)
		toolchainFound <- err
	}()
	pkgs, listErr := b.listPreferringDirectory(ctx)
	if err := <-toolchainFound; err != nil || listErr != nil {
		return ctx.Err()
	}
	units, err := b.findUnits(pkgs)
	if err != nil {
		return err
	}
	var stale []*unit
	embedded := embeddedSources(pkgs)
	for _, u := range units {
		if embedded[u.Dir] {
			b.warn("%s is not optimized: go:embed holds its source files", u.ImportPath)
		} else if e, ok := b.cache.get(u.key); ok {
			b.use(u, e)
		} else {
			stale = append(stale, u)
		}
	}
	return b.rewrite(ctx, stale)
}

// listPreferringDirectory turns `go run x.go y.go` into `go run DIR` where that means the same,
// since only a directory can hold assembly.
func (b *build) listPreferringDirectory(ctx context.Context) ([]*listed, error) {
	in := b.in
	pkgs, err := in.list(ctx)
	namesOutput := slices.ContainsFunc(in.args, func(arg string) bool { return arg == "-o" || strings.HasPrefix(arg, "-o=") })
	if err != nil || len(pkgs) == 0 || in.verb != "run" && (in.verb != "build" || !namesOutput) {
		return pkgs, err
	}
	named := pkgs[len(pkgs)-1]
	if named.ImportPath != namedFiles {
		return pkgs, nil
	}
	whole := *in
	whole.patterns = []string{named.Dir}
	if others, err := whole.list(ctx); err == nil && len(others) > 0 {
		p := others[len(others)-1]
		if !p.Incomplete && slices.Equal(p.GoFiles, slices.Sorted(slices.Values(named.GoFiles))) && slices.Equal(p.CgoFiles, named.CgoFiles) {
			in.replacePatterns(whole.patterns)
			return others, nil
		}
	}
	return pkgs, nil
}

func (in *invocation) replacePatterns(patterns []string) {
	in.args = slices.Concat(in.args[:in.patternsAt], patterns, in.args[in.patternsAt+len(in.patterns):])
	in.patterns = patterns
}

// findUnits returns the packages that have loops to rewrite, with their keys.
func (b *build) findUnits(pkgs []*listed) ([]*unit, error) {
	self, err := selfIdentity()
	if err != nil {
		return nil, err
	}
	base := digest(self, fmt.Sprint(b.toolchain), digest(b.settings...), digest(b.in.flags...))
	loop, generic := regexp.MustCompile(`\bfor\b`), regexp.MustCompile(`(?m)^(func |type |\t)\w+\[\w+(, \w+)* [^\]]`)
	keys := map[string]string{}
	var units []*unit
	for _, p := range pkgs {
		parts := []string{base, p.ImportPath, p.Dir, fmt.Sprint(p.Module)}
		for _, path := range p.Imports {
			parts = append(parts, keys[path])
		}
		u := &unit{listed: p}
		if b.toolchain.rewritable(p) {
			for _, path := range p.paths(p.GoFiles, p.CgoFiles, p.HFiles) {
				text, _ := b.in.readFile(path) // the go command reports a file that cannot be read
				parts = append(parts, path, string(text))
				u.hasLoops = u.hasLoops || loop.Match(text)
				u.generic = u.generic || generic.Match(text)
			}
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

func (b *build) use(u *unit, e entry) {
	b.loops += e.Loops
	for _, name := range e.Files {
		b.overlay[filepath.Join(u.Dir, name)] = b.cache.path(u.key, name)
		if u.ImportPath == namedFiles && !slices.Contains(u.GoFiles, name) && !slices.Contains(u.CgoFiles, name) {
			b.in.replacePatterns(append(slices.Clone(b.in.patterns), filepath.Join(filepath.Dir(b.in.patterns[0]), name)))
		}
	}
}

// load loads the stale units, and the packages that may instantiate their generic functions.
func (b *build) load(stale []*unit) ([]*gossa.Package, error) {
	config := gossa.Config{Dir: b.in.dir, BuildFlags: append(slices.Clone(b.in.flags), "-pgo=off"), Overlay: map[string][]byte{}}
	for path := range b.in.overlay {
		text, err := b.in.readFile(path)
		if err != nil { // deleted
			text = []byte("//go:build ignore\n\npackage ignored\n")
		}
		config.Overlay[path] = text
	}
	var paths []string
	for _, u := range stale {
		paths = append(paths, u.ImportPath)
		for _, importer := range u.importers {
			paths = append(paths, importer.ImportPath)
		}
		config.Tests = config.Tests || u.generic && b.in.verb == "test"
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	var pkgs []*gossa.Package
	if i := slices.Index(paths, namedFiles); i >= 0 { // the go command takes files or packages, not both
		var err error
		if pkgs, err = gossa.Load(config, b.in.patterns...); err != nil || len(paths) == 1 {
			return pkgs, err
		}
		paths = slices.Delete(paths, i, i+1)
	}
	more, err := gossa.Load(config, paths...)
	return append(pkgs, more...), err
}

func (b *build) rewrite(ctx context.Context, stale []*unit) error {
	if len(stale) == 0 {
		return nil
	}
	b.progress.show("loading packages")
	pkgs, err := b.load(stale)
	if err != nil {
		b.warn("loops are not optimized: %v", err)
		return ctx.Err()
	}
	for i, u := range stale {
		b.progress.show("[%d/%d] %s", i+1, len(stale), u.ImportPath)
		var variants []*gossa.Package
		for _, p := range pkgs {
			switch {
			case p.Source.PkgPath != u.ImportPath:
			case len(p.Source.Errors) > 0:
				b.unread = p.Source.Errors[0]
			default:
				variants = append(variants, p)
			}
		}
		if len(variants) == 0 {
			continue
		}
		o := optimizer{options: b.options, goarch: b.toolchain.GOARCH, scalarOnly: len(u.CgoFiles) > 0 || u.ImportPath == namedFiles}
		sites, report := o.optimizeFuncs(ctx, distinctFuncs(variants))
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for _, failure := range report.Errors {
			b.warn("internal error, a loop is left as it is: %v", failure)
		}
		files, err := b.overlayFiles(u, sites)
		if err != nil {
			b.warn("%s is not optimized: %v", u.ImportPath, err)
			continue
		}
		e, err := b.cache.put(u.key, files, len(sites))
		if err != nil {
			return err
		}
		b.use(u, e)
	}
	return nil
}

// overlayFiles returns the unit's changed files and the added ones.
func (b *build) overlayFiles(u *unit, sites []*site) ([]file, error) {
	if len(sites) == 0 {
		return nil, nil
	}
	texts := map[string][]byte{}
	for _, path := range u.paths(u.GoFiles, u.CgoFiles) {
		var err error
		if texts[path], err = b.in.readFile(path); err != nil {
			return nil, err
		}
	}
	w := writer{pkg: u.Name, prefix: unusedPrefix("facet_", texts), monitor: b.options.PerfMonitoring}
	w.fileBase = "0_" + strings.ReplaceAll(w.prefix, "_", "") + "loops"
	w.noAssembly = len(u.CgoFiles) > 0 || u.ImportPath == namedFiles || b.toolchain.GOARCH != "amd64"
	files, err := w.kernelFiles(sites)
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		text, err := w.guardFile(path, texts[path], sites)
		if err != nil {
			return nil, err
		}
		if text != nil {
			files = append(files, file{filepath.Base(path), text})
		}
	}
	return files, nil
}
