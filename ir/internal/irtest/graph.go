// Package irtest makes random control-flow graphs and programs for the tests of analyses and passes.
package irtest

import (
	"math/rand/v2"
	"strconv"

	"github.com/facet/facet/ir"
)

// Random returns a function of up to size blocks, with any edges but to the entry.
func Random(seed uint64, size int) *ir.Func {
	r := rand.New(rand.NewPCG(seed, 0))
	succs := make([][]int, 2+r.IntN(size-1))
	for i := range succs {
		for range [...]int{0, 1, 1, 1, 2, 2, 2, 3}[r.IntN(8)] {
			to := 1 + r.IntN(len(succs)-1)
			if r.IntN(3) > 0 {
				to = min(i+1+r.IntN(2), len(succs)-1)
			}
			if i < len(succs)-1 {
				succs[i] = append(succs[i], to)
			}
		}
	}
	return Graph(succs)
}

// Graph returns a function whose block i, named "bI", has the successors succs[i].
func Graph(succs [][]int) *ir.Func {
	f := ir.NewModule("test").NewFunc("f", ir.FuncType(ir.Void, ir.I32))
	for i := range succs {
		f.NewBlock("b" + strconv.Itoa(i))
	}
	blocks := f.Blocks()
	for i, targets := range succs {
		switch b := ir.NewBuilder(blocks[i]); len(targets) {
		case 0:
			b.Ret(nil)
		case 1:
			b.Br(blocks[targets[0]])
		default:
			choice := b.Switch(f.Params[0], blocks[targets[0]])
			for n, to := range targets[1:] {
				choice.AddCase(ir.Int(ir.I32, int64(n)), blocks[to])
			}
		}
	}
	return f
}

// Reach returns the blocks on the paths from start that do not enter avoid, which may be nil.
func Reach(start, avoid *ir.Block) map[*ir.Block]bool {
	seen := map[*ir.Block]bool{}
	for work := []*ir.Block{start}; len(work) > 0; work = work[1:] {
		if b := work[0]; b != avoid && !seen[b] {
			seen[b] = true
			work = append(work, b.Succs()...)
		}
	}
	return seen
}
