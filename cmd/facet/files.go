package main

import (
	"bytes"
	"context"
	"io"
	"os"

	"github.com/facet/facet/cmd/facet/internal/cli"
	"github.com/facet/facet/internal/atomicfile"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/llvm"
)

// standardStream is the path that stands for standard input or output.
const standardStream = "-"

// maxInput is just past the parser's limit, so that the parser is the one to refuse.
const maxInput = 1<<30 + 1

// readModule parses the LLVM text at path. It returns at once if ctx ends while input is awaited.
func readModule(ctx context.Context, env cli.Env, path string) (*ir.Module, error) {
	var module *ir.Module
	done := make(chan error, 1)
	go func() {
		name, text, err := readInput(env, path)
		if err == nil {
			module, err = parse(name, text)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return module, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func readInput(env cli.Env, path string) (name string, text []byte, err error) {
	if path == standardStream {
		text, err = io.ReadAll(io.LimitReader(env.Stdin, maxInput))
		return "<stdin>", text, err
	}
	file, err := os.Open(path)
	if err != nil {
		return path, nil, err
	}
	defer func() { _ = file.Close() }()
	var buffer bytes.Buffer
	if info, err := file.Stat(); err == nil {
		buffer.Grow(int(min(info.Size(), maxInput)) + bytes.MinRead)
	}
	_, err = buffer.ReadFrom(io.LimitReader(file, maxInput))
	return path, buffer.Bytes(), err
}

func parse(name string, text []byte) (*ir.Module, error) {
	module, err := llvm.Parse(name, text)
	if err != nil {
		return nil, cli.Diagnostic{Err: err}
	}
	return module, nil
}

// writeOutput sends what fill writes to path. A file is replaced only once all is written.
func writeOutput(ctx context.Context, env cli.Env, path string, fill func(io.Writer) error) error {
	if path == standardStream {
		return fill(env.Stdout)
	}
	return atomicfile.WriteFunc(path, func(w io.Writer) error {
		if err := fill(w); err != nil {
			return err
		}
		return ctx.Err()
	})
}
