package machine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/codegen/internal/machine"
)

// A generator writes random code that keeps more values than the toy has registers.
type generator struct {
	*writer
	*rand.Rand
	variables [2][]machine.Operand // by class
	arguments []machine.Operand
}

func generate(seed uint64) *machine.Func {
	g := &generator{writer: newWriter(), Rand: rand.New(rand.NewPCG(seed, 0))}
	for i := range 2 + g.IntN(8) {
		g.variables[plain] = append(g.variables[plain], g.number(plain, g.Int64N(99)))
		g.variables[fancy] = append(g.variables[fancy], g.number(fancy, g.Int64N(99)))
		g.arguments = append(g.arguments, g.Cache(g.block, machine.Argument(i), plain, 8).View(8))
	}
	g.statements(0)
	g.emit(say, g.variable(plain))
	g.emit(say, g.variable(fancy))
	return g.Func
}

func (g *generator) variable(class machine.Class) machine.Operand {
	return g.variables[class][g.IntN(len(g.variables[class]))]
}

func (g *generator) source(class machine.Class) machine.Operand {
	if class == plain && g.IntN(3) == 0 {
		return g.arguments[g.IntN(len(g.arguments))]
	}
	return g.variable(class)
}

func (g *generator) statements(depth int) {
	for range 1 + g.IntN(8) {
		class := machine.Class(g.IntN(2))
		to := g.variable(class)
		switch g.IntN(12 - depth) {
		case 0:
			g.add(g.Copy(g.source(class).Base, to.Base))
		case 1:
			g.emit(sub, to, g.source(class), g.source(class))
		case 2:
			g.emit(bump, to, g.source(plain))
		case 3:
			g.emit(mix, g.source(class), g.source(class), to)
		case 4: // the second result is never read, but must not land on the first
			g.emit(split, to, g.fresh(class), g.source(class))
		case 5:
			g.emit(compare, g.source(plain), g.source(plain))
			g.add(machine.Instr{Op: pick, Cond: isLess.Not(), Args: []machine.Operand{to, g.source(class)}})
		case 6:
			g.add(g.Copy(g.source(plain).Base, accumulator))
			g.emit(triple)
			g.add(g.Copy(accumulator, g.variable(plain).Base))
		case 7:
			g.emit(load, machine.Mem(g.source(plain).Base, g.source(plain).Base, 2, 0), to)
		case 8:
			g.emit(say, g.source(class))
		case 9:
			skipping := g.block
			g.branchIfLess(g.source(plain), g.source(plain), nil, g.block.Weight)
			g.statements(depth + 1)
			skipping.Taken = g.follow(g.block.Weight)
		default:
			g.repeat(3, func() { g.statements(depth + 1) })
		}
	}
}

func TestAllocationKeepsTheMeaningOfRandomCode(t *testing.T) {
	spilled := 0
	for seed := range uint64(2000) {
		f := generate(seed)
		want := execute(f).said
		require.NoError(t, f.Allocate(), "seed %d", seed)
		require.Equal(t, want, execute(f).said, "seed %d", seed)
		requireToyCanRun(t, f)
		if f.Frame > 0 {
			spilled++
		}
	}
	require.InDelta(t, 1000, spilled, 900, "both outcomes should be common")
}

func requireToyCanRun(t *testing.T, f *machine.Func) {
	t.Helper()
	registers := slices.Concat(toy.Files[plain].Registers, toy.Files[fancy].Registers, []machine.Reg{0})
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			inMemory := 0
			for i, arg := range in.Args {
				if arg.IsMem() {
					inMemory++
				}
				isMisplaced := arg.IsMem() && (in.Op.Roles[i]&machine.Memory == 0 || inMemory > 1)
				if isMisplaced || !slices.Contains(registers, arg.Base) || !slices.Contains(registers, arg.Index) {
					t.Fatalf("the toy has no %s %v", in.Op.Name, in.Args)
				}
			}
		}
	}
}

func TestWhatALoopUsesStaysInRegisters(t *testing.T) {
	w := newWriter()
	var waiting []machine.Operand
	for k := range int64(5) {
		waiting = append(waiting, w.number(plain, k))
	}
	total := w.number(plain, 0)
	step := w.number(plain, 7)
	w.repeat(100, func() {
		next := w.fresh(plain)
		w.emit(sub, next, total, step)
		w.add(w.Copy(next.Base, total.Base))
	})
	for _, r := range append(waiting, total) {
		w.emit(say, r)
	}
	require.NoError(t, w.Allocate())
	r := execute(w.Func)
	require.Equal(t, []int64{0, 1, 2, 3, 4, -700}, r.said)
	require.Equal(t, 4, r.counts[store], "one of the five fits beside the loop's three")
	require.Equal(t, 4, r.counts[load])
	require.Equal(t, 8, r.counts[move], "only the constants are moved")
}

func TestLoopsDoNotCrowdEachOtherOut(t *testing.T) {
	w := newWriter()
	var steps []machine.Operand
	for k := range int64(6) {
		steps = append(steps, w.number(plain, k))
	}
	total := w.number(plain, 0)
	for pair := range slices.Chunk(steps, 2) {
		w.repeat(100, func() {
			w.emit(sub, total, total, pair[0])
			w.emit(sub, total, total, pair[1])
		})
	}
	w.emit(say, total)
	require.NoError(t, w.Allocate())
	r := execute(w.Func)
	require.Equal(t, []int64{-1500}, r.said)
	require.LessOrEqual(t, r.counts[load], len(steps))
}

func TestWhatHasAHomeIsNeverStored(t *testing.T) {
	w := newWriter()
	var arguments []machine.Operand
	for i := range 6 {
		arguments = append(arguments, w.Cache(w.block, machine.Argument(i), fancy, 8).View(8))
	}
	for _, r := range arguments[1:] {
		w.emit(say, r)
	}
	require.NoError(t, w.Allocate())
	require.Equal(t, []int64{101, 102, 103, 104, 105}, execute(w.Func).said)
	require.Zero(t, w.Frame)
	require.Equal(t, []int{1, 2, 3, 4, 5}, w.UsedArguments())
}

func TestDeadCodeGoesWithItsComparison(t *testing.T) {
	w := newWriter()
	x := w.number(plain, 1)
	unread := w.number(plain, 2)
	w.emit(compare, x, w.number(plain, 3))
	w.add(machine.Instr{Op: pick, Cond: isLess, Args: []machine.Operand{unread, x}})
	w.emit(say, x)
	require.NoError(t, w.Allocate())
	require.Equal(t, map[*machine.Opcode]int{move: 1, say: 1}, execute(w.Func).counts)
}

func TestALoopEndsInOneJump(t *testing.T) {
	w := newWriter()
	w.repeat(3, func() {})
	// Turn the test around, and lead back through an empty block.
	loop := w.Blocks[1]
	edge := &machine.Block{Next: loop}
	loop.Cond = isLess.Not()
	loop.Taken = loop.Next
	loop.Next = edge
	w.Blocks = slices.Insert(w.Blocks, 2, edge)
	require.NoError(t, w.Allocate())
	require.Len(t, w.Blocks, 3)
	require.Equal(t, machine.Jumps{Cond: isLess, Taken: loop}, loop.Jumps())
}

func TestFaultsOfTheSelectorAreErrors(t *testing.T) {
	three := opcode("three", machine.HasEffect, read, read, read)
	for want, write := range map[string]func(w *writer){
		"say has 0 operands": func(w *writer) { w.emit(say) },
		"operand 0 of say":   func(w *writer) { w.emit(say, w.NewSlot(8)) },
		"needs more registers": func(w *writer) {
			w.emit(three, w.number(fancy, 1), w.number(fancy, 2), w.number(fancy, 3))
		},
		machine.ErrTooLarge.Error(): func(w *writer) {
			for range 1 << 16 {
				w.emit(say, w.number(plain, 0))
			}
		},
	} {
		w := newWriter()
		write(w)
		require.ErrorContains(t, w.Allocate(), want)
	}
}

func ExampleFunc_Allocate() {
	f := machine.NewFunc(toy)
	b := &machine.Block{Weight: 1}
	f.Blocks = append(f.Blocks, b)
	x := f.Cache(b, machine.Argument(0), plain, 8)
	y := f.NewReg(plain, 8)
	b.Instrs = append(b.Instrs, f.Copy(x, y), machine.Instr{Op: say, Args: []machine.Operand{y.View(8)}})
	if err := f.Allocate(); err != nil {
		fmt.Println(err)
	}
	for _, in := range b.Instrs {
		fmt.Println(in.Op.Name, in.Args[len(in.Args)-1].Reg())
	}
	// Output:
	// load 5
	// say 5
}
