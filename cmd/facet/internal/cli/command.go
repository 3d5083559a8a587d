// Package cli holds what the subcommands of facet share: the optimizer's flags, flag parsing with
// suggestions, help, and exit statuses.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Env is a command's standard streams.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// A Command is one subcommand.
type Command struct {
	Name    string
	Args    string // as in the usage line
	Summary string // one line
	Help    string // details and examples
	Run     func(ctx context.Context, env Env, args []string) error
}

// An ExitStatus is an error that ends the program with that status and no message.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Exit statuses.
const (
	Failure     = 1
	BadUsage    = 2
	Interrupted = 130
)

type usageError struct{ error }

// Usagef returns an error that ends the program with status BadUsage.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// A Diagnostic is an error that begins with its own file:line:column and is printed as it is.
type Diagnostic struct{ Err error }

func (d Diagnostic) Error() string { return d.Err.Error() }
func (d Diagnostic) Unwrap() error { return d.Err }

// helpRequest is what Parse returns for -h.
type helpRequest struct{ flags *Flags }

func (helpRequest) Error() string { return "help requested" }

// Execute runs c, prints its error or its help, and returns the exit status.
func (c Command) Execute(ctx context.Context, env Env, args []string) int {
	err := c.Run(ctx, env, args)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		return Interrupted
	}
	if status, ok := errors.AsType[ExitStatus](err); ok {
		return int(status)
	}
	if help, ok := errors.AsType[helpRequest](err); ok {
		Print(env.Stdout, c.Usage()+help.flags.describe())
		return 0
	}
	if _, ok := errors.AsType[usageError](err); ok {
		Print(env.Stderr, fmt.Sprintf("facet %s: %v\nRun 'facet help %[1]s' for usage.\n", c.Name, err))
		return BadUsage
	}
	if _, ok := errors.AsType[Diagnostic](err); !ok {
		err = fmt.Errorf("facet %s: %w", c.Name, err)
	}
	Print(env.Stderr, err.Error()+"\n")
	return Failure
}

// Usage returns the command's help, without its flags.
func (c Command) Usage() string {
	text := strings.TrimSpace("usage: facet "+c.Name+" "+c.Args) + "\n\n"
	if c.Help == "" {
		return text + c.Summary + "\n"
	}
	return text + strings.TrimSpace(c.Help) + "\n"
}

// Print writes a message for which there is nowhere to report a failure.
func Print(w io.Writer, message string) { _, _ = io.WriteString(w, message) }
