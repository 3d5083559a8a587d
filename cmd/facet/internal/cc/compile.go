package cc

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// A compilation is one job on its way through the optimizer.
type compilation struct {
	*build
	job job
	// input holds the source if it comes on standard input, since it may be needed twice.
	input []byte
}

// compile runs the front end of j, then the optimizer, then the rest of j.
func (b *build) compile(ctx context.Context, j job) (err error) {
	c := &compilation{build: b, job: j}
	if j.readsStdin() && b.Stdin != nil {
		if c.input, err = io.ReadAll(b.Stdin); err != nil {
			return err
		}
	} else if !isRegular(j.source()) {
		return c.fallBack(ctx, "it is not a file, and so can be read only once")
	}

	var messages bytes.Buffer // held back, since a plain run would repeat them
	file := filepath.Join(b.dir, "module.ll")
	if err := c.onSource(b.Stdout, &messages).run(ctx, j.frontEnd(file, b.needsLines)); err != nil {
		_, _ = messages.WriteTo(b.Stderr)
		return err
	}
	plain, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	text, err := c.optimized(plain)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return c.fallBack(ctx, err.Error())
	case text == nil:
		text = plain
	}
	return c.finish(ctx, text, &messages)
}

// optimized runs the optimizer. It turns a panic into an error, so that the build goes on.
func (c *compilation) optimized(text []byte) (out []byte, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	return c.optimize(c.job.source(), text, c.job.restraints(c.args))
}

var aboutNewCode = regexp.MustCompile(`.*warning.*(\.facet\b|'facet\.).*`)

// finish runs the back end on text, and prints the front end's messages with its own.
//
// The back end knows neither the source's lines nor its diagnostic pragmas, so it only finds out whether there is anything
// to say. If so, a plain run says it, and decides whether that is an error.
func (c *compilation) finish(ctx context.Context, text []byte, frontMessages *bytes.Buffer) error {
	var out, messages bytes.Buffer
	err := process{stdin: bytes.NewReader(text), stdout: &out, stderr: &messages}.run(ctx, c.job.backEnd())
	if err != nil {
		first, _, _ := bytes.Cut(messages.Bytes(), []byte("\n"))
		return c.fallBack(ctx, "clang refused the intermediate code: "+string(first))
	}
	if warning := aboutNewCode.Find(messages.Bytes()); warning != nil {
		return c.fallBack(ctx, "clang objects to the new code: "+string(warning))
	}
	if _, err := out.WriteTo(c.Stdout); err != nil {
		return err
	}
	c.threaded = c.threaded || bytes.Contains(text, []byte("@GOMP_"))
	if bytes.Contains(messages.Bytes(), []byte("warning")) {
		return c.onSource(nil, c.Stderr).run(ctx, c.job.writingInto(c.dir))
	}
	_, _ = c.Stderr.Write(slices.Concat(frontMessages.Bytes(), messages.Bytes()))
	return nil
}

// fallBack compiles plainly. If that works the program was not at fault, and it says what was.
func (c *compilation) fallBack(ctx context.Context, why string) error {
	if err := c.onSource(c.Stdout, c.Stderr).run(ctx, c.job); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(c.Stderr, "facet cc: warning: %s is compiled without facet: %s\n", c.job.source(), why)
	return nil
}

// onSource returns the surroundings of a job that reads the source.
func (c *compilation) onSource(stdout, stderr io.Writer) process {
	p := process{stdin: c.Stdin, stdout: stdout, stderr: stderr}
	if c.job.readsStdin() {
		p.stdin = bytes.NewReader(c.input)
	}
	return p
}
