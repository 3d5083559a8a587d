package scev_test

import (
	"errors"
	"math/big"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/scev"
	"github.com/facet/facet/ir/internal/irtest"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/ir/transform"
)

// A state holds the latest value of everything in a running program.
type state struct {
	values   map[ir.Value]int64
	counters map[*loops.Loop]int64
}

func (s *state) signed(v ir.Value) int64 {
	if c, ok := ir.AsInt(v); ok {
		return c
	}
	return s.values[v]
}

func (s *state) unsigned(v ir.Value) int64 { return s.signed(v) & (1<<v.Type().Bits() - 1) }

// poisoned reports whether in has broken the promise of its flags.
func (s *state) poisoned(in *ir.Instr) bool {
	wraps := func(read func(ir.Value) int64) bool {
		x, y := read(in.Arg(0)), read(in.Arg(1))
		return read(in) != map[ir.Op]int64{ir.OpAdd: x + y, ir.OpSub: x - y, ir.OpMul: x * y}[in.Op]
	}
	return in.Flags.Has(ir.NSW) && wraps(s.signed) || in.Flags.Has(ir.NUW) && wraps(s.unsigned)
}

var errPoison = errors.New("poison")

// TestRandomPrograms compares every description and count with what happens in FACET_PROGRAMS programs.
func TestRandomPrograms(t *testing.T) {
	programs, err := strconv.ParseUint(os.Getenv("FACET_PROGRAMS"), 10, 64)
	if err != nil {
		programs = 700
	}
	var recurrences, counts int
	for seed := range programs {
		f := irtest.Program(seed, seed%2 == 0)
		transform.Cleanup(f)
		d := dom.New(f)
		forest := loops.New(f, d)
		a := scev.New(f, d, forest)
		var s state
		expect := func(want int64, e *scev.Expr, what ir.Value) {
			if lo, hi := e.Range(); e.Evaluate(s.signed, s.counters).Cmp(big.NewInt(want)) != 0 || want < lo || want > hi {
				t.Fatalf("seed %d: %v is %d, not %v in [%d, %d]\n%v", seed, what, want, e, lo, hi, f)
			}
		}

		// A probe calls back with a value just before an instruction. Probes go in last.
		type probe struct {
			before *ir.Instr
			value  ir.Value
			check  func(int64) error
		}
		var probes []probe
		note := func(before *ir.Instr, v ir.Value) {
			probes = append(probes, probe{before, v, func(x int64) error { s.values[v] = x; return nil }})
		}
		do := func(before *ir.Instr, check func()) {
			probes = append(probes, probe{before, ir.Zero(ir.I8), func(int64) error { check(); return nil }})
		}
		note(f.Entry().First(), f.Params[0])
		note(f.Entry().First(), f.Params[1])
		for _, l := range forest.All {
			do(l.Header.FirstNonPhi(), func() { s.counters[l]++ })
			if count := a.BackedgeCount(l); count != nil {
				for _, exit := range l.Exits() {
					if len(l.Exiting()) == 1 {
						do(exit.FirstNonPhi(), func() { counts++; expect(s.counters[l], count, l.Header.Term()) })
					}
				}
			}
		}
		for in := range f.Instrs() {
			if !in.Type().IsInt() {
				continue
			}
			after := in.Next()
			if in.Op == ir.OpPhi {
				after = in.Block().FirstNonPhi()
			}
			signed, unsigned := a.Signed(in), a.Unsigned(in)
			if in.Op == ir.OpPhi && strings.Contains(signed.String(), "#") {
				recurrences++
			}
			probes = append(probes, probe{after, in, func(x int64) error {
				if s.values[in] = x; s.poisoned(in) {
					return errPoison
				}
				if in.Type() != ir.I64 {
					expect(s.unsigned(in), unsigned, in)
				}
				expect(x, signed, in)
				return nil
			}})
		}
		for _, l := range forest.All {
			do(l.Preheader().Term(), func() { s.counters[l] = -1 })
		}
		hook := f.Module().Declare("probe", ir.FuncType(ir.Void, ir.I64, ir.I64))
		for i, p := range probes {
			b := ir.BuilderBefore(p.before)
			b.Call(hook, ir.Int(ir.I64, int64(i)), b.IntCast(p.value, ir.I64, true))
		}

		machine, err := interp.New(f.Module(), interp.Options{MaxSteps: 10_000, Externals: map[string]interp.External{
			"observe": func(*interp.Machine, []interp.Value) (interp.Value, error) { return interp.Value{}, nil },
			"probe": func(_ *interp.Machine, args []interp.Value) (interp.Value, error) {
				return interp.Value{}, probes[args[0].Int()].check(args[1].Int())
			},
		}})
		require.NoError(t, err)
		for _, args := range [][2]int{{1, 5}, {125, -126}, {-3, 127}} {
			s = state{map[ir.Value]int64{}, map[*loops.Loop]int64{}}
			first, second := []int8{3, -1, 127, 0, 9, -128, 2, 1}, []int8{1, 2, -5, 4, 100, 6, 7, 0}
			_, err := machine.Call("f", interp.Int(args[0]), interp.Int(args[1]), interp.Slice(first), interp.Slice(second))
			if !errors.Is(err, errPoison) && !errors.Is(err, interp.ErrSteps) && !errors.Is(err, interp.ErrTrap) {
				require.NoError(t, err)
			}
		}
	}
	require.Greater(t, recurrences, 300)
	require.Greater(t, counts, 300)
}
