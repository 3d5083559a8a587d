// Package memssa puts memory in SSA form: all of it is one variable, of which each write makes a
// new version.
package memssa

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/analysis/loops"
)

// Kind says what an Access is.
type Kind uint8

const (
	// LiveOnEntry is memory as it is when the function or loop starts.
	LiveOnEntry Kind = iota
	// Use is an instruction that only reads.
	Use
	// Def is an instruction that may write.
	Def
	// Phi merges the versions that reach a block.
	Phi
)

// An Access is a version of memory, or a read of one.
type Access struct {
	Kind     Kind
	Instr    *ir.Instr // of a Use or Def
	Block    *ir.Block // nil for LiveOnEntry
	Defining *Access   // the version that a Use or Def finds
	Incoming []*Access // of a Phi, one for each reachable predecessor

	replacement *Access // of a Phi that merges nothing
}

// A Graph holds the accesses of a function or loop, as they were when it was built.
type Graph struct {
	dom      *dom.Tree
	alias    *alias.Analysis
	entry    *Access
	accesses []*Access
	byInstr  map[*ir.Instr]*Access
	atEnd    map[*ir.Block]*Access
}

// New returns the graph of a whole function, whose dominator tree is d.
func New(d *dom.Tree, aa *alias.Analysis) *Graph { return build(d.Order(), d, aa) }

// NewInLoop returns the graph of one loop, in time proportional to its size.
func NewInLoop(l *loops.Loop, d *dom.Tree, aa *alias.Analysis) *Graph {
	return build(l.Blocks(), d, aa)
}

// build takes blocks in an order in which each follows its dominators.
func build(blocks []*ir.Block, d *dom.Tree, aa *alias.Analysis) *Graph {
	g := &Graph{dom: d, alias: aa, entry: &Access{}, byInstr: map[*ir.Instr]*Access{},
		atEnd: make(map[*ir.Block]*Access, len(blocks))}
	var phis []*Access
	for _, b := range blocks {
		current := g.entry
		if len(b.Preds()) == 1 {
			current = g.versionAfter(b.Preds()[0])
		} else if len(b.Preds()) > 1 {
			current = &Access{Kind: Phi, Block: b}
			phis = append(phis, current)
		}
		for in := range b.Instrs() {
			if e := effects.Of(in); e.Reads() || e.Writes() {
				a := &Access{Kind: Use, Instr: in, Block: b, Defining: current}
				if e.Writes() {
					a.Kind, current = Def, a
				}
				g.accesses, g.byInstr[in] = append(g.accesses, a), a
			}
		}
		g.atEnd[b] = current
	}
	g.connect(phis)
	for _, a := range g.accesses {
		a.Defining = a.Defining.resolve()
	}
	return g
}

// connect gives the phis their inputs, and drops those that have only one.
func (g *Graph) connect(phis []*Access) {
	users := map[*Access][]*Access{}
	for _, phi := range phis {
		for _, p := range phi.Block.Preds() {
			if g.dom.Reachable(p) {
				input := g.versionAfter(p)
				phi.Incoming, users[input] = append(phi.Incoming, input), append(users[input], phi)
			}
		}
	}
	for work := slices.Clone(phis); len(work) > 0; work = work[1:] {
		if phi := work[0]; phi.replacement == nil {
			if phi.replacement = phi.soleInput(); phi.replacement != nil {
				work = append(work, users[phi]...)
				users[phi.replacement] = append(users[phi.replacement], users[phi]...)
			}
		}
	}
	for _, phi := range phis {
		for i, input := range phi.Incoming {
			phi.Incoming[i] = input.resolve()
		}
	}
}

func (a *Access) soleInput() *Access {
	var sole *Access
	for _, input := range a.Incoming {
		if input = input.resolve(); input != a && input != sole {
			if sole != nil {
				return nil
			}
			sole = input
		}
	}
	return sole
}

func (a *Access) resolve() *Access {
	for a.replacement != nil {
		if next := a.replacement.replacement; next != nil {
			a.replacement = next
		}
		a = a.replacement
	}
	return a
}

func (g *Graph) versionAfter(b *ir.Block) *Access {
	if a := g.atEnd[b]; a != nil {
		return a.resolve()
	}
	return g.entry
}

// Of returns the access that in makes, or nil.
func (g *Graph) Of(in *ir.Instr) *Access { return g.byInstr[in] }

// Accesses returns every Use and Def, with each block after its dominators.
func (g *Graph) Accesses() []*Access { return g.accesses }

// maxWalk bounds the versions that one call of Clobber looks at.
const maxWalk = 512

// Clobber returns a version of memory, as early as it can find, since which nothing has written
// the bytes that a load or store touches. For other instructions it returns a.Defining.
func (g *Graph) Clobber(a *Access) *Access {
	if a.Instr.Addr() == nil {
		return a.Defining
	}
	w := walk{Graph: g, loc: g.alias.LocationOf(a.Instr), steps: maxWalk}
	for version := a.Defining; ; {
		switch {
		case version.Kind == Def && w.passes(version):
			version = version.Defining
		case version.Kind == Phi && w.passesAllPaths(version):
			version = g.versionAfter(g.dom.Idom(version.Block))
		default:
			return version
		}
	}
}

type walk struct {
	*Graph
	loc   alias.Location
	steps int
}

func (w *walk) passes(def *Access) bool {
	w.steps--
	return w.steps > 0 && !w.alias.ModRef(def.Instr, w.loc).Writes()
}

// passesAllPaths reports whether nothing between phi and its block's immediate dominator clobbers.
func (w *walk) passesAllPaths(phi *Access) bool {
	// Along a back edge the same SSA value could be another address.
	if !w.fixedBefore(w.loc.Ptr, phi.Block, 0) {
		return false
	}
	seen := map[*Access]bool{phi: true, w.versionAfter(w.dom.Idom(phi.Block)): true}
	for work := slices.Clone(phi.Incoming); len(work) > 0; {
		version := work[len(work)-1]
		work = work[:len(work)-1]
		if seen[version] {
			continue
		}
		seen[version] = true
		switch w.steps--; {
		case version.Kind == Phi && w.steps > 0:
			work = append(work, version.Incoming...)
		case version.Kind == Def && w.passes(version):
			work = append(work, version.Defining)
		default:
			return false
		}
	}
	return true
}

// fixedBefore reports whether v is an address computed from values that exist before b.
func (g *Graph) fixedBefore(v ir.Value, b *ir.Block, depth int) bool {
	in, ok := v.(*ir.Instr)
	if !ok || in.Block() != b && g.dom.Dominates(in.Block(), b) {
		return true
	}
	return in.Op == ir.OpGEP && depth < 4 &&
		!slices.ContainsFunc(in.Args(), func(arg ir.Value) bool { return !g.fixedBefore(arg, b, depth+1) })
}
