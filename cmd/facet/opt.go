package main

import (
	"context"
	"io"

	"github.com/facet/facet/cmd/facet/internal/cli"
	"github.com/facet/facet/ir/llvm"
)

func optCommand() cli.Command {
	return cli.Command{Name: "opt", Args: "[IN.ll] [-o OUT.ll]", Summary: "verify and print a module of LLVM text", Run: runOpt}
}

func runOpt(ctx context.Context, env cli.Env, args []string) error {
	flags := cli.NewFlags("opt")
	output := flags.String("o", standardStream, "write to `FILE`")
	passes := flags.String("passes", "verify", "run `PIPELINE`")
	inputs, err := flags.ParseMixed(args)
	if err != nil {
		return err
	}
	if *passes != "verify" || len(inputs) > 1 {
		return cli.Usagef("want one input, and no pass but verify")
	}
	module, err := readModule(ctx, env, append(inputs, standardStream)[0])
	if err != nil {
		return err
	}
	return writeOutput(ctx, env, *output, func(w io.Writer) error { return llvm.Print(w, module) })
}
