// Facet optimizes loop nests in LLVM IR, C and Go. Run "facet help" for its subcommands.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/facet/facet/cmd/facet/internal/cli"
	"github.com/facet/facet/cmd/facet/internal/gocmd"
	"github.com/facet/facet/internal/suggest"
)

func commands() []cli.Command {
	return []cli.Command{optCommand(), ccCommand(), gocmd.Go(), gocmd.Gen(), gocmd.Bench(), reportCommand(), versionCommand()}
}

var ballast []byte //nolint:unused // see main

func main() {
	// The collector counts this as live, and so runs seldom while the heap is small. No page of it is ever touched.
	ballast = make([]byte, 32<<20)
	// The first interrupt cancels the work, which cleans up after itself; a second one kills.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, os.Args[1:]))
}

func run(ctx context.Context, env cli.Env, args []string) int {
	if len(args) == 0 {
		cli.Print(env.Stderr, overview())
		return cli.BadUsage
	}
	name, args, wantsHelp := args[0], args[1:], false
	switch name {
	case "-version", "--version":
		name = "version"
	case "help", "-h", "-help", "--help":
		if len(args) == 0 || args[0] == "help" {
			cli.Print(env.Stdout, overview())
			return 0
		}
		name, args, wantsHelp = args[0], []string{"-h"}, true
	}
	var names []string
	for _, c := range commands() {
		switch {
		case c.Name != name:
			names = append(names, c.Name)
		case wantsHelp && name == "cc": // its arguments, -h too, are clang's
			cli.Print(env.Stdout, c.Usage())
			return 0
		default:
			return c.Execute(ctx, env, args)
		}
	}
	message := fmt.Sprintf("facet: unknown command %q", name)
	if meant := suggest.Closest(name, append(names, "help")); meant != "" {
		message += fmt.Sprintf("; did you mean %q?", meant)
	}
	cli.Print(env.Stderr, message+"\nRun 'facet help' for usage.\n")
	return cli.BadUsage
}

func overview() string {
	var text strings.Builder
	text.WriteString("facet makes loop nests faster without changing their results.\n\nusage: facet COMMAND [arguments]\n\n")
	for _, c := range commands() {
		fmt.Fprintf(&text, "  %-9s%s\n", c.Name, c.Summary)
	}
	text.WriteString(`
Examples:
  facet go test -bench . ./...      run Go benchmarks with optimized loops
  facet cc -O3 -march=native k.c    compile C, as clang would
  facet report k.c                  see what happened to each loop, and why

Run 'facet help COMMAND' for a command's flags.
`)
	return text.String()
}
