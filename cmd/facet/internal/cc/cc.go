// Package cc is a drop-in for clang that passes each C or C++ file through an optimizer.
//
// It does not parse clang's command line. It asks the driver which jobs it would run (-###), and
// runs them itself, splitting each optimizing compilation in two around the optimizer.
package cc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// An Optimizer rewrites the LLVM text of the named source file. It returns nil if it has
// optimized nothing.
type Optimizer func(name string, text []byte, restraints Restraints) ([]byte, error)

// Config connects Run to its surroundings.
type Config struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// NewOptimizer returns the optimizer for flags in the form that facet opt takes.
	NewOptimizer func(flags []string) (Optimizer, error)
}

type build struct {
	Config
	dir        string   // for temporary files
	args       []string // clang's, with response files expanded
	optimize   Optimizer
	needsLines bool // the optimizer is to name lines of the source
	threaded   bool // some output calls libgomp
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
	var flags []string
	b.args, flags = splitFlags(expandResponses(args))
	p, err := makePlan(ctx, b.args, b.dir)
	if err != nil {
		return err
	}
	var configured []string // flags from clang's configuration files are the same in every job
	for i, j := range p.jobs {
		var found []string
		if p.jobs[i], found = splitFlags(j); len(found) > 0 {
			configured = found
		}
	}
	flags, enabled := takeSwitch(slices.Concat(strings.Fields(os.Getenv("FACET_FLAGS")), configured, flags))
	if b.optimize, err = b.NewOptimizer(flags); err != nil {
		return fmt.Errorf("%w: %w", errFlags, err)
	}
	if slices.Contains(b.args, "-###") || !enabled || !slices.ContainsFunc(p.jobs, job.optimizes) {
		return b.exec(ctx, p.plainCommand(b.args))
	}
	b.needsLines = slices.ContainsFunc(flags, reportFlag.MatchString)
	if err := b.letDriverSpeak(ctx, p); err != nil {
		return err
	}
	return b.runJobs(ctx, p.jobs)
}

// runJobs goes on after a failure, as clang does, with the jobs that do not need the failed one's output.
func (b *build) runJobs(ctx context.Context, jobs []job) (failure error) {
	coloured := wantsColours(b.args, b.Stderr)
	missing := map[string]bool{}
	for _, j := range jobs {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if slices.ContainsFunc(j, func(arg string) bool { return missing[arg] && arg != j.output() }) {
			missing[j.output()] = true
			continue
		}
		if coloured && j.compiles() {
			j = slices.Insert(j, 2, "-fcolor-diagnostics")
		}
		if err := b.runJob(ctx, j); err != nil {
			j.removeOutput()
			missing[j.output()] = true
			failure = cmp.Or(failure, err)
		}
	}
	return failure
}

func (b *build) runJob(ctx context.Context, j job) error {
	switch {
	case j.optimizes():
		return b.compile(ctx, j)
	case b.threaded && j.links(), j.findsGomp():
		return b.exec(ctx, j.withGomp())
	}
	return b.exec(ctx, j)
}

func (b *build) exec(ctx context.Context, j job) error {
	return process{stdin: b.Stdin, stdout: b.Stdout, stderr: b.Stderr}.run(ctx, j)
}
