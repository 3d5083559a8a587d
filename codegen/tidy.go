package codegen

import (
	"slices"

	"github.com/facet/facet/codegen/internal/hint"
	"github.com/facet/facet/codegen/internal/rtcall"
	"github.com/facet/facet/internal/irquery"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/transform"
)

// LLVM's time on a loop grows with the loops around it, and with the tests that lead to it: it searches all of those for
// facts about each counter. So large nests get functions of their own, apart from the check and from their outer loops.
const (
	// minDivided is the fewest instructions of a function that is worth dividing, and minPart those of a part.
	minDivided = 500
	minPart    = 20
	// An inner part is called many times, so it must have this many levels of loops and this many instructions.
	minInnerLevels = 5
	minInnerPart   = 250
)

// Tidy cleans the new functions up, and moves invariants out of their loops. For LLVM it also divides large ones, which
// adds to Outlined.
func (r *Result) Tidy(licm transform.LICMOptions) {
	forLLVM := !r.options.Target.SimpleBackEnd
	licm.KeepAddresses = licm.KeepAddresses || !forLLVM
	for _, f := range r.funcs() {
		transform.Cleanup(f)
		if forLLVM && irquery.Size(f.Blocks()) >= minDivided {
			r.divide(f)
		}
	}
	for _, f := range r.funcs() {
		transform.LICM(f, licm)
		if !forLLVM {
			continue
		}
		transform.CSE(f)
		if hasAllItsVectors(f) {
			f.Attrs = f.Attrs.With(ir.Attr{Key: "noimplicitfloat"}) // the one way to turn off LLVM's search for more
		}
	}
}

func levelsOf(l *loops.Loop) (levels int) {
	for _, inner := range l.Children {
		levels = max(levels, levelsOf(inner))
	}
	return levels + 1
}

// divide moves the parts of f into functions of their own, the inner ones first.
func (r *Result) divide(f *ir.Func) {
	for {
		all := loops.New(f, dom.New(f)).All
		slices.Reverse(all)
		i := slices.IndexFunc(all, isPart)
		if i < 0 {
			return
		}
		r.extract(all[i])
	}
}

func isPart(l *loops.Loop) bool {
	size := irquery.Size(l.Blocks())
	if size < minPart || l.Parent != nil && (size < minInnerPart || levelsOf(l) < minInnerLevels) {
		return false
	}
	_, outputs := irquery.Boundary(l.Blocks())
	exits := l.Exits()
	return len(outputs) == 0 && l.Preheader() != nil && len(exits) == 1 && exits[0].First().Op != ir.OpPhi
}

// extract replaces a loop by a call of a new function that runs it.
func (r *Result) extract(l *loops.Loop) {
	blocks, preheader, exit := l.Blocks(), l.Preheader(), l.Exits()[0]
	inputs, _ := irquery.Boundary(blocks)
	part := r.outline("part", ir.FuncType(ir.Void))
	entry, done := part.NewBlock("entry"), part.NewBlock("exit")
	copies := ir.CloneMap{Blocks: map[*ir.Block]*ir.Block{preheader: entry, exit: done}}
	for _, v := range inputs {
		copies.Set(v, part.AddParam("", v.Type()))
	}
	ir.CloneBlocks(part, blocks, &copies)
	ir.NewBuilder(entry).Br(copies.Block(l.Header))
	ir.NewBuilder(done).Ret(nil)
	describe(part, r.scop)

	b := ir.NewBuilder(preheader)
	b.CopyLoc(l.Header.Term())
	preheader.Term().Erase()
	b.Call(part, inputs...)
	b.Br(exit)
	for _, block := range blocks {
		block.Erase()
	}
}

// hasAllItsVectors reports whether f leaves nothing for LLVM to vectorize: no loop, and no stores unless it has vectors of its own.
// It does too if it has a loop that must stay scalar.
func hasAllItsVectors(f *ir.Func) bool {
	var hasVectors, stores bool
	for in := range f.Instrs() {
		if rtcall.Called(in) == rtcall.ParallelForName {
			return false // it hands on the state of the floating-point unit
		}
		hasVectors = hasVectors || in.Type().IsVector()
		stores = stores || in.Op == ir.OpStore
	}
	all := loops.New(f, dom.New(f)).All
	isOpen := func(l *loops.Loop) bool { return !hint.IsSettled(l) }
	return slices.ContainsFunc(all, hint.IsScalar) || (hasVectors || !stores) && !slices.ContainsFunc(all, isOpen)
}
