package transform_test

import (
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/internal/irtest"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/ir/transform"
)

type pass struct {
	name string
	run  func(*ir.Func) bool
}

func licm(options transform.LICMOptions) func(*ir.Func) bool {
	return func(f *ir.Func) bool { return transform.LICM(f, options) }
}

func unroll(f *ir.Func) bool { return len(transform.UnrollSmallLoops(f)) > 0 }

var pipelines = [][]pass{
	{{"cleanup", transform.Cleanup}, {"unroll", unroll}, {"licm", licm(transform.LICMOptions{})}},
	{{"mem2reg", transform.Mem2Reg}, {"fold", transform.Fold}, {"cse", transform.CSE}, {"dce", transform.DCE},
		{"lcssa", transform.LCSSA}, {"licm without memory SSA", licm(transform.LICMOptions{NoMemorySSA: true})},
		{"simplifycfg", transform.SimplifyCFG}},
	{{"loops", transform.SimplifyLoops}, {"licm in memory", licm(transform.LICMOptions{MaxClobberWalks: 20})},
		{"cleanup", transform.Cleanup}, {"lcssa", transform.LCSSA}, {"licm for Go", licm(transform.LICMOptions{KeepAddresses: true})}},
}

// behaviour returns all that can be seen of one run of a random program.
func behaviour(t *testing.T, f *ir.Func, input int, steps int64) (string, error) {
	var seen []int64
	machine, err := interp.New(f.Module(), interp.Options{MaxSteps: steps, Externals: map[string]interp.External{
		"observe": func(_ *interp.Machine, args []interp.Value) (interp.Value, error) {
			seen = append(seen, args[0].Int())
			return interp.Value{}, nil
		},
	}})
	require.NoError(t, err)
	memory := make([]int8, 2*irtest.ArrayLen)
	for i := range memory {
		memory[i] = int8((i*5+input)%7 - 2)
	}
	second := irtest.ArrayLen
	if !f.Params[2].Attrs.Has("noalias") {
		second = input
	}
	result, err := machine.Call("f", interp.Int(input*3-2), interp.Int(4-input), interp.Slice(memory), interp.Slice(memory[second:]))
	return fmt.Sprint(result.Int(), seen, memory), err
}

// TestRandomPrograms runs FACET_PROGRAMS programs before and after each pass.
func TestRandomPrograms(t *testing.T) {
	count, err := strconv.ParseUint(os.Getenv("FACET_PROGRAMS"), 10, 64)
	if err != nil {
		count = 1200
	}
	changes := map[string]int{}
	for seed := range count {
		f := irtest.Program(seed, false)
		want := map[int]string{}
		for input := range 3 {
			if seen, err := behaviour(t, f, input, 10_000); err == nil {
				want[input] = seen
			}
		}
		for _, p := range pipelines[seed%uint64(len(pipelines))] {
			if p.run(f) && len(want) > 0 {
				changes[p.name]++
			}
			require.NoError(t, ir.VerifyFunc(f), "seed %d, %s:\n%v", seed, p.name, f)
			checkForm(t, p.name, f)
			for input, before := range want {
				after, err := behaviour(t, f, input, 100_000)
				require.NoError(t, err, "seed %d, %s:\n%v", seed, p.name, f)
				require.Equal(t, before, after, "seed %d, %s:\n%v", seed, p.name, f)
			}
		}
	}
	for _, pipeline := range pipelines {
		for _, p := range pipeline {
			require.Greater(t, changes[p.name], 10, p.name)
		}
	}
}

// checkForm tests what a pass promises about loops.
func checkForm(t *testing.T, pass string, f *ir.Func) {
	d := dom.New(f)
	for _, l := range loops.New(f, d).All {
		switch pass {
		case "cleanup", "loops":
			require.True(t, l.Preheader() != nil && l.Latch() != nil, "%v in\n%v", l.Header, f)
			for _, exit := range l.Exits() {
				for _, p := range exit.Preds() {
					require.True(t, l.Contains(p), "exit %v in\n%v", exit, f)
				}
			}
		case "lcssa":
			for in := range f.Instrs() {
				for _, use := range in.Uses() {
					require.True(t, l.Invariant(in) || l.Contains(use.Block()) || !d.Reachable(use.Block()), "%v in\n%v", in, f)
				}
			}
		}
	}
}
