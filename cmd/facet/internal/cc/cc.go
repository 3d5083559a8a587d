// Package cc is a drop-in for clang that passes each C or C++ file through an optimizer.
//
// It does not parse clang's command line. It asks the driver which jobs it would run (-###), and
// runs them itself, splitting each optimizing compilation in two around the optimizer.
package cc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// An Optimizer rewrites the LLVM text of the named source file. It returns nil if it has
// optimized nothing.
type Optimizer func(name string, text []byte) ([]byte, error)

// Config connects Run to its surroundings.
type Config struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// NewOptimizer returns the optimizer for flags in the form that facet opt takes.
	NewOptimizer func(flags []string) (Optimizer, error)
}

type build struct {
	Config
	dir      string // for temporary files
	threaded bool   // some output calls libgomp
}

// Run does what clang does with args, and returns the exit status.
func Run(ctx context.Context, args []string, config Config) int {
	dir, err := os.MkdirTemp("", "facet-cc")
	if err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		err = (&build{Config: config, dir: dir}).run(ctx, args)
	}
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return exit.ExitCode() // the tool has said why
	}
	if ctx.Err() == nil {
		_, _ = fmt.Fprintf(config.Stderr, "facet cc: %v\n", err)
	}
	if errors.Is(err, errFlags) {
		return 2
	}
	return 1
}

var errFlags = errors.New("bad option for facet")

func (b *build) run(ctx context.Context, args []string) error {
	args, flags := splitFlags(args)
	p, err := makePlan(ctx, args, b.dir)
	if err != nil {
		return err
	}
	var filed []string // flags that came in response files are the same in every job
	for i, j := range p.jobs {
		var found []string
		if p.jobs[i], found = splitFlags(j); len(found) > 0 {
			filed = found
		}
	}
	flags, enabled := takeSwitch(slices.Concat(strings.Fields(os.Getenv("FACET_FLAGS")), flags, filed))
	optimize, err := b.NewOptimizer(flags)
	if err != nil {
		return fmt.Errorf("%w: %w", errFlags, err)
	}
	if slices.Contains(args, "-###") || !enabled || !slices.ContainsFunc(p.jobs, job.optimizes) {
		return b.exec(ctx, p.plainCommand(args), b.Stdin, b.Stderr)
	}

	// Entries of a compilation database are the one thing that the driver writes itself.
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-MJ") }) {
		if err := b.exec(ctx, slices.Concat(job{p.clang, "-fdriver-only", "-w"}, args), nil, b.Stderr); err != nil {
			return err
		}
	}
	return b.runJobs(ctx, p, optimize, slices.Contains(args, "-v") || slices.Contains(args, "--verbose"))
}

func (b *build) runJobs(ctx context.Context, p *plan, optimize Optimizer, verbose bool) error {
	if verbose {
		_, _ = io.WriteString(b.Stderr, p.banner)
	}
	_, _ = io.WriteString(b.Stderr, p.warnings)
	var failure error
	for _, j := range p.jobs {
		if failure != nil && (!j.optimizes() || ctx.Err() != nil) {
			continue // like clang, report the errors of every source file, but link nothing
		}
		if b.threaded && j.links() || j.findsGomp() {
			j = j.withGomp()
		}
		if verbose {
			_, _ = fmt.Fprintf(b.Stderr, " %q %s\n", j[0], strings.Join(j[1:], " "))
		}
		var err error
		if j.optimizes() {
			err = b.compile(ctx, j, optimize)
		} else {
			err = b.exec(ctx, j, b.Stdin, b.Stderr)
		}
		if failure == nil {
			failure = err
		}
	}
	return failure
}

// compile runs the front end of j, then the optimizer, then the rest of j.
func (b *build) compile(ctx context.Context, j job, optimize Optimizer) error {
	var source []byte // standard input may be needed twice
	if j.source() == "-" && b.Stdin != nil {
		var err error
		if source, err = io.ReadAll(b.Stdin); err != nil {
			return err
		}
	}
	file := filepath.Join(b.dir, "module.ll")
	if err := b.exec(ctx, j.frontEnd(file), bytes.NewReader(source), b.Stderr); err != nil {
		return err
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	text, err = contain(optimize, j.source(), text)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if bytes.Contains(text, []byte("@facet.alloc(")) && !j.hosted() {
		err = errors.New("its optimized loops would need malloc, which a freestanding program may lack")
	}
	if err != nil {
		b.warn(j, err.Error())
		text = nil
	}
	if text != nil {
		if err := os.WriteFile(file, text, 0o600); err != nil {
			return err
		}
	}
	var messages bytes.Buffer
	if b.exec(ctx, j.backEnd(file), nil, &messages) == nil {
		b.threaded = b.threaded || bytes.Contains(text, []byte("@GOMP_"))
		_, _ = messages.WriteTo(b.Stderr)
		return nil
	}
	// Either the program is at fault, and a plain run shows where, or the optimizer is.
	if err := b.exec(ctx, slices.Concat(j[:2], job{"-w"}, j[2:]), bytes.NewReader(source), b.Stderr); err != nil {
		return err
	}
	first, _, _ := strings.Cut(messages.String(), "\n")
	b.warn(j, "clang refused the intermediate code: "+first)
	return nil
}

func (b *build) warn(j job, why string) {
	_, _ = fmt.Fprintf(b.Stderr, "facet cc: warning: %s is compiled without facet: %s\n", j.source(), why)
}

// contain turns a panic of the optimizer into an error, so that the build goes on.
func contain(optimize Optimizer, name string, text []byte) (out []byte, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	return optimize(name, text)
}

func (b *build) exec(ctx context.Context, j job, stdin io.Reader, stderr io.Writer) error {
	cmd := command(ctx, j)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, b.Stdout, stderr
	return cmd.Run()
}
