package passmgr

import (
	"iter"
	"slices"

	"github.com/facet/facet/callgraph"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/transform"
)

func applyEach[U comparable](m *Manager, p Pass[U], units iter.Seq[U]) (anyChanged bool, err error) {
	for unit := range units {
		if !m.alive(unit) {
			continue
		}
		changed, err := p.Apply(m, unit)
		anyChanged = anyChanged || changed
		if err != nil {
			return anyChanged, err
		}
	}
	return anyChanged, nil
}

// ForEachFunc runs p on each function that the module defines when it starts.
func ForEachFunc(p Pass[*ir.Func]) Pass[*ir.Module] {
	return Compose("function("+p.Name+")", func(m *Manager, module *ir.Module) (bool, error) {
		return applyEach(m, p, slices.Values(module.Funcs()))
	})
}

// ForEachMember runs p on each function of an SCC.
func ForEachMember(p Pass[*ir.Func]) Pass[*callgraph.SCC] {
	return Compose("function("+p.Name+")", func(m *Manager, c *callgraph.SCC) (bool, error) {
		return applyEach(m, p, slices.Values(c.Funcs()))
	})
}

// ForEachPart runs p on each part of a function that parts yields. The name is the adaptor's in
// pipeline text.
func ForEachPart[U interface {
	comparable
	Part
}](name string, parts func(*Manager, *ir.Func) iter.Seq[U], p Pass[U]) Pass[*ir.Func] {
	return Compose(name+"("+p.Name+")", func(m *Manager, f *ir.Func) (bool, error) {
		return applyEach(m, p, parts(m, f))
	})
}

// A Loop is the unit of loop passes. It is known by its header, so it outlives changes to the CFG.
type Loop struct {
	Func   *ir.Func
	Header *ir.Block
}

// Owner returns the loop's function.
func (l Loop) Owner() *ir.Func { return l.Func }

// Alive reports whether the header still heads a loop.
func (l Loop) Alive(m *Manager) bool { return l.Info(m) != nil }

// Info returns the loop as the current [Loops] analysis sees it, or nil if it is gone.
func (l Loop) Info(m *Manager) *loops.Loop {
	if forest := Loops.Must(m, l.Func); l.Header.Func() == l.Func && forest.IsHeader(l.Header) {
		return forest.Of(l.Header)
	}
	return nil
}

// String names the header and the function.
func (l Loop) String() string { return "loop " + l.Header.String() + " of " + l.Func.Ref() }

// ForEachLoop gives the loops of a function preheaders, single latches and dedicated exits, and then
// runs p on each, inner loops first.
func ForEachLoop(p Pass[Loop]) Pass[*ir.Func] {
	simplify := Pass[*ir.Func]{Name: "loop-simplify", Run: func(_ *Manager, f *ir.Func) (Preserved, error) {
		return KeepIf(transform.SimplifyLoops(f)), nil // it may erase unreachable calls
	}}
	each := ForEachPart("loop", innerLoopsFirst, p)
	both := Sequence(simplify, each)
	both.Name = each.Name
	return both
}

func innerLoopsFirst(m *Manager, f *ir.Func) iter.Seq[Loop] {
	var units []Loop
	for _, l := range slices.Backward(Loops.Must(m, f).All) {
		units = append(units, Loop{f, l.Header})
	}
	return slices.Values(units)
}
