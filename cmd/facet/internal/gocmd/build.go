package gocmd

import (
	"cmp"
	"context"
	"fmt"
	"go/version"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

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
	warnings []string

	asked     invocation // in, before the files of the overlay were added to it
	toolchain toolchain
	cache     cache
	rounding  *rounding         // nil where the compiler never fuses
	variants  map[string]string // by import path, a part of the key that comes from rounding
	pkgs      []*listed
	directory *listed // takes the place of the named files, if it gains
	overlay   map[string]string
	loops     int   // how many the overlay rewrites
	unread    error // why some package could not be loaded; it matters only if the go command accepts it
}

// namedFiles is the import path of a package that was given as a list of files.
const namedFiles = "command-line-arguments"

func newBuild(env cli.Env, in *invocation, options facet.Options, settings []string) (*build, error) {
	b := &build{in: in, options: options, settings: settings, stderr: env.Stderr, progress: newProgress(env.Stderr), overlay: map[string]string{}}
	maps.Copy(b.overlay, in.overlay)
	return b, checkOptions(options)
}

// close removes the files of the overlay that the cache could not keep.
func (b *build) close() { b.cache.close() }

// optimize fills the overlay. Packages that do not load are left for the go command to complain of.
func (b *build) optimize(ctx context.Context) error {
	defer b.progress.clear()
	if b.in.namesVersion() {
		b.warn("nothing is optimized: the go command cannot overlay the module cache; build from a checkout")
		return nil
	}
	if b.unread = b.survey(ctx); b.unread != nil {
		return ctx.Err()
	}
	switch {
	case b.in.checksAccesses():
		return nil
	case b.in.covers():
		b.warn("loops are not optimized under -cover, so that coverage is that of your source")
		return nil
	case b.toolchain.isTooOld():
		b.warn("loops are not optimized: that needs %s or later", languageVersion)
		return nil
	}
	b.cache = openCache()
	defer b.cache.trim()
	b.asked = *b.in
	if b.toolchain.mayFuse() {
		return b.fillRoundingAlike(ctx)
	}
	return b.fill(ctx)
}

// reset empties the overlay of all but the user's own files.
func (b *build) reset() {
	*b.in = b.asked
	b.loops = 0
	clear(b.overlay)
	maps.Copy(b.overlay, b.in.overlay)
}

func (b *build) fill(ctx context.Context) error {
	stale, err := b.useCached()
	if err != nil {
		return err
	}
	return b.rewrite(ctx, stale)
}

// useCached adds to the overlay what the cache has, and returns the units that it lacks.
func (b *build) useCached() (stale []*unit, err error) {
	units, err := b.findUnits()
	embedded := embeddedSources(b.pkgs)
	for _, u := range units {
		if embedded[u.Dir] {
			b.warn("%s is not optimized: go:embed holds its source files", u.ImportPath)
		} else if name := redeclaredIn(b.testTexts(u), neededNames(b.options)); name != "" {
			b.warn("%s is not optimized: its tests give their own meaning to %s", u.ImportPath, name)
		} else if e, ok := b.cache.get(u.key); ok {
			b.use(u, e)
		} else {
			stale = append(stale, u)
		}
	}
	return stale, err
}

// survey asks the go command for its settings and for the packages.
func (b *build) survey(ctx context.Context) (err error) {
	var finding errgroup.Group
	finding.Go(func() (err error) {
		b.toolchain, err = findToolchain(ctx, b.in.dir)
		return err
	})
	b.pkgs, err = b.listPreferringDirectory(ctx)
	if err := cmp.Or(finding.Wait(), err); err != nil {
		return err
	}
	err = b.in.addDefaults(b.toolchain.GOFLAGS)
	maps.Copy(b.overlay, b.in.overlay)
	return err
}

// listPreferringDirectory lists DIR for `go run x.go y.go` where that means the same, since only a directory can hold
// assembly. Named files are compiled in the newest language, whatever go.mod says.
func (b *build) listPreferringDirectory(ctx context.Context) ([]*listed, error) {
	in := b.in
	pkgs, err := in.list(ctx)
	if err != nil || len(pkgs) == 0 || in.verb != "run" && (in.verb != "build" || !in.isOn("o")) {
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
		sameFiles := slices.Equal(p.GoFiles, named.GoFiles) && slices.Equal(p.CgoFiles, named.CgoFiles) && len(p.otherSources()) == 0
		if sameFiles && !p.Incomplete && p.Module != nil && version.Compare("go"+p.Module.GoVersion, lastChangeOfMeaning) >= 0 {
			b.directory = p
			return others, nil
		}
	}
	return pkgs, nil
}

// lastChangeOfMeaning is the version of Go that gave each trip of a loop its own variables.
const lastChangeOfMeaning = "go1.22"

func (b *build) use(u *unit, e entry) {
	b.loops += e.Loops
	if u.listed == b.directory && e.Loops > 0 {
		b.in.replacePatterns([]string{u.Dir})
	}
	for _, name := range slices.Sorted(maps.Keys(e.Files)) {
		b.overlay[filepath.Join(u.Dir, name)] = filepath.Join(e.dir, name)
		if u.ImportPath == namedFiles && !slices.Contains(u.GoFiles, name) && !slices.Contains(u.CgoFiles, name) {
			b.in.replacePatterns(append(slices.Clone(b.in.patterns), filepath.Join(filepath.Dir(b.in.patterns[0]), name)))
		}
	}
}

// load loads the stale units, and the packages that may instantiate their generic functions.
func (b *build) load(ctx context.Context, stale []*unit) ([]*gossa.Package, error) {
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
		if pkgs, err = gossa.Load(ctx, config, b.in.patterns...); err != nil || len(paths) == 1 {
			return pkgs, err
		}
		paths = slices.Delete(paths, i, i+1)
	}
	more, err := gossa.Load(ctx, config, paths...)
	return append(pkgs, more...), err
}

func (b *build) rewrite(ctx context.Context, stale []*unit) error {
	if len(stale) == 0 {
		return nil
	}
	b.progress.show("loading packages")
	pkgs, err := b.load(ctx, stale)
	if err != nil {
		if ctx.Err() == nil {
			b.warn("loops are not optimized: %v", err)
		}
		return ctx.Err()
	}
	// What was loaded is what the keys stand for only if the keys are still the same.
	current, err := b.findUnits()
	if err != nil {
		return err
	}
	for i, u := range stale {
		b.progress.show("[%d/%d] %s", i+1, len(stale), u.ImportPath)
		if !slices.ContainsFunc(current, func(now *unit) bool { return now.key == u.key }) {
			b.warn("%s is not optimized: files changed during the build", u.ImportPath)
			continue
		}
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
		o := optimizer{
			options: b.options, goarch: b.toolchain.GOARCH, scalarOnly: len(u.CgoFiles) > 0 || u.ImportPath == namedFiles,
			rounding: b.rounding, tests: b.testTexts(u), rewritten: b.rewrittenDirs(),
		}
		sites, report, err := o.optimizeFuncs(ctx, distinctFuncs(variants))
		if err != nil {
			return err
		}
		for _, failure := range report.Errors {
			b.warn("internal error, a loop is left as it is: %v", failure)
		}
		for _, notice := range o.notices {
			b.warn("%s", notice)
		}
		files, err := b.overlayFiles(u, sites)
		if err != nil {
			b.warn("%s is not optimized: %v", u.ImportPath, err)
			continue
		}
		e, err := b.cache.put(u.key, files, entry{Loops: len(sites)})
		if err != nil {
			return err
		}
		b.use(u, e)
	}
	return nil
}

func (b *build) rewrittenDirs() map[string]bool {
	dirs := map[string]bool{}
	for _, p := range b.pkgs {
		dirs[p.Dir] = b.toolchain.rewritable(p)
	}
	return dirs
}

// overlayFiles returns the unit's changed files and the added ones.
func (b *build) overlayFiles(u *unit, sites []*site) (_ []file, err error) {
	if len(sites) == 0 {
		return nil, nil
	}
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	w := writer{pkg: u.Name, prefix: u.prefix, monitor: b.options.PerfMonitoring, trimPath: b.in.isOn("trimpath")}
	w.fileBase = "0_" + strings.ReplaceAll(w.prefix, "_", "") + "loops"
	w.noAssembly = len(u.CgoFiles) > 0 || u.ImportPath == namedFiles || b.toolchain.GOARCH != "amd64"
	files, err := w.kernelFiles(sites)
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(u.texts)) {
		text, err := w.guardFile(path, u.texts[path], sites)
		if err != nil {
			return nil, err
		}
		if text != nil {
			files = append(files, file{filepath.Base(path), text})
		}
	}
	return files, nil
}
