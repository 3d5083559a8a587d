package cc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// EmitIR returns the unoptimized LLVM text, with line tables and names, that clang makes of a source file
// when it is asked to optimize it.
func EmitIR(ctx context.Context, source string, clangArgs []string) ([]byte, error) {
	if strings.HasPrefix(source, "-") {
		source = "./" + source
	}
	args := slices.Concat([]string{"-O3", "-gline-tables-only", "-fno-discard-value-names", "-w"}, clangArgs,
		[]string{"-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-", source})
	p, err := makePlan(ctx, args, os.TempDir())
	if err != nil {
		return nil, err
	}
	text, err := command(ctx, p.plainCommand(args)).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return text, err
}
