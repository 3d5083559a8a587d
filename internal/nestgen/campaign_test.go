package nestgen_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet"
	"github.com/facet/facet/internal/nestgen"
	"github.com/facet/facet/ir/target"
)

// A config is the optimizer's options for one batch of programs.
type config struct {
	seed     uint64
	tiles    []int
	parallel bool
	target   string
	// costModel leaves the choice of tiles to the optimizer, for a machine with tiny caches.
	costModel bool
	// unforced keeps the veto and the run-time tests of size, as users do.
	unforced bool
}

func configOf(seed uint64) config {
	r := rand.New(rand.NewPCG(seed, 7))
	c := config{seed: seed, parallel: r.IntN(3) == 0, target: []string{"avx2", "avx2", "sse2", "avx512", "neon", "scalar"}[r.IntN(6)]}
	if c.costModel = r.IntN(3) == 0; !c.costModel {
		for range 1 + r.IntN(3) {
			c.tiles = append(c.tiles, []int{2, 3, 4, 5, 8, 16}[r.IntN(6)])
		}
	}
	c.unforced = r.IntN(8) == 0
	return c
}

func (c config) options(t *testing.T) facet.Options {
	machine, err := target.Named(c.target)
	require.NoError(t, err)
	o := facet.Options{Target: &machine, TileSizes: c.tiles, Parallel: c.parallel, VerifyCodegen: true}
	o.Detect.ProcessUnprofitable, o.ForceParallel = !c.unforced, c.parallel && !c.unforced
	if c.costModel {
		o.L1, o.L2 = 1024, 4096
	}
	return o
}

func (c config) flags() []string {
	flags := []string{
		fmt.Sprint("-process-unprofitable=", !c.unforced), fmt.Sprint("-parallel=", c.parallel),
		fmt.Sprint("-parallel-force=", c.parallel && !c.unforced),
	}
	if c.costModel {
		return append(flags, "-target-1st-cache-level-size=1K", "-target-2nd-cache-level-size=4K")
	}
	return append(flags, "-tile-sizes="+strings.ReplaceAll(strings.Trim(fmt.Sprint(c.tiles), "[]"), " ", ","))
}

// An outcome is what became of one program.
type outcome struct {
	fault     string // the kind of failure, which shrinking keeps; empty if there was none
	details   string
	generated bool   // some input took the generated path
	idle      bool   // no input passed the check of some forced kernel
	refusal   string // why none did, if the optimizer said
	// transformations are those of the generated code, where the back end learns of them.
	transformations []string
}

// A backend runs programs before and after optimization.
type backend struct {
	run   func(*testing.T, []*nestgen.Program, config) []outcome
	print func(*nestgen.Program, string) string
	batch int
}

func setting(t *testing.T, name string, fallback int) int {
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	v, err := strconv.Atoi(text)
	require.NoError(t, err, name)
	return v
}

// reportsPerFault bounds the failures of one kind that are shrunk and shown.
const reportsPerFault = 3

// campaign tries FACET_NESTS programs, or else quick, from seed FACET_NEST_SEED on.
func (b backend) campaign(t *testing.T, quick int) {
	count, first := setting(t, "FACET_NESTS", quick), setting(t, "FACET_NEST_SEED", 0)
	tried, generated := 0, 0
	var idle []uint64
	faults, refusals, transformations := map[string]int{}, map[string]int{}, map[string]int{}
	var slowest time.Duration
	for seed := uint64(first); tried < count && !isLate(t, slowest); {
		c := configOf(seed)
		var programs []*nestgen.Program
		var seeds []uint64
		for ; len(programs) < min(b.batch, count-tried); seed++ {
			if p := nestgen.Generate(seed); len(p.Inputs()) > 0 {
				programs, seeds = append(programs, p), append(seeds, seed)
			} else if len(programs) == 0 {
				c = configOf(seed + 1)
			}
		}
		tried += len(programs)
		start := time.Now()
		outcomes := b.run(t, programs, c)
		slowest = max(slowest, time.Since(start))
		for i, o := range outcomes {
			if o.idle {
				idle = append(idle, seeds[i])
			}
			if o.generated {
				generated++
				for _, name := range o.transformations {
					transformations[name]++
				}
			} else {
				refusals[o.refusal]++
			}
			if o.fault == "" {
				continue
			}
			if faults[o.fault]++; faults[o.fault] <= reportsPerFault {
				small, o := b.shrink(t, programs[i], o, c)
				t.Errorf("seed %d, in the batch from %d, %+v: %s\n%s%s", seeds[i], seeds[0], c, o.fault, b.print(small, "kernel"), o.details)
			}
		}
	}
	t.Logf("%d nests, %d took the generated path\nfailures: %v\ntransformations: %v\nthe others: %v",
		tried, generated, faults, transformations, refusals)
	if tried >= 20 {
		// Some programs wrap their counters or run across their rows on purpose, at every size that they are given.
		require.LessOrEqual(t, len(idle), 2+tried/40, "a kernel never ran for the seeds %v", idle)
		require.Greater(t, generated, tried/2, "too few nests took the generated path")
	}
}

// isLate reports that the test's time limit is near, so that a long campaign still ends with its counts.
func isLate(t *testing.T, batch time.Duration) bool {
	deadline, has := t.Deadline()
	return has && time.Until(deadline) < 15*time.Second+batch
}

func (b backend) shrink(t *testing.T, p *nestgen.Program, o outcome, c config) (*nestgen.Program, outcome) {
	small := p.Shrink(func(candidates []*nestgen.Program) int {
		for start := 0; start < len(candidates) && !isLate(t, 0); start += b.batch {
			outcomes := b.run(t, candidates[start:min(start+b.batch, len(candidates))], c)
			if i := slices.IndexFunc(outcomes, func(other outcome) bool { return other.fault == o.fault }); i >= 0 {
				o = outcomes[i]
				return start + i
			}
		}
		return -1
	})
	return small, o
}

// internalFault names an internal error without the values and numbers that shrinking changes.
func internalFault(e facet.InternalError) outcome {
	message, _, _ := strings.Cut(e.Message, "\n")
	words := slices.DeleteFunc(strings.Fields(message), func(w string) bool { return strings.ContainsAny(w, "%@0123456789") })
	_, stack, _ := strings.Cut(e.Details, "goroutine ")
	return outcome{fault: e.Phase + ": " + strings.Join(words, " "), details: e.Message + "\n" + stack}
}

func TestShrinkingKeepsTheFailure(t *testing.T) {
	fails := func(p *nestgen.Program) bool { return strings.Contains(p.C("f"), " % ") }
	shrunk := 0
	for seed := range uint64(40) {
		if p := nestgen.Generate(seed); fails(p) {
			small := p.Shrink(func(candidates []*nestgen.Program) int { return slices.IndexFunc(candidates, fails) })
			require.True(t, fails(small))
			require.LessOrEqual(t, strings.Count(small.C("f"), "\n"), 10, small.C("f"))
			shrunk++
		}
	}
	require.Positive(t, shrunk)
}

func TestProgramsAreValidGo(t *testing.T) {
	for seed := range uint64(setting(t, "FACET_NESTS", 3000)) {
		files, text := token.NewFileSet(), "package p\n"+nestgen.Generate(seed).Go("kernel")
		file, err := parser.ParseFile(files, "p.go", text, 0)
		require.NoError(t, err, text)
		_, err = new(types.Config).Check("p", files, []*ast.File{file}, nil)
		require.NoError(t, err, "seed %d:\n%s", seed, text)
	}
}

func ExampleGenerate() {
	p := nestgen.Generate(1)
	fmt.Println(p.C("kernel") == nestgen.Generate(1).C("kernel"), len(p.Inputs()) > 0)
	// Output: true true
}
