package main

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/facet/facet/cmd/facet/internal/cli"
)

func versionCommand() cli.Command {
	return cli.Command{Name: "version", Summary: "print the version", Run: runVersion}
}

func runVersion(_ context.Context, env cli.Env, args []string) error {
	operands, err := cli.NewFlags("version").Parse(args)
	if err != nil {
		return err
	}
	if len(operands) > 0 {
		return cli.Usagef("unexpected argument %q", operands[0])
	}
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	_, err = fmt.Fprintf(env.Stdout, "facet %s %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
