package scop

import (
	"fmt"
	"slices"

	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/nest"
	"github.com/facet/facet/scop/rules"
)

// arrangeSetup interleaves hoists and checks. A hoist is safe only under the assumptions, so it
// waits for all that can be checked without it. A check that reads memory waits for all before it.
func (m *builder) arrangeSetup() error {
	n := m.nest
	for i, c := range m.checks {
		if c.assumption == nil {
			holds := m.exprs.cond(n.Not(n.All(c.fails)))
			text := fmt.Sprintf("%s: %v", reasons[c.reason].text, holds)
			m.checks[i].assumption = &Assumption{Kind: reasons[c.reason].kind, Text: text, Pos: c.instr.Pos, Holds: holds}
		}
	}
	// A scan comes after the checks that its table is there.
	for i, c := range m.checks {
		if position, scans := m.exprs.lastScan(c.assumption.exprs()); scans {
			m.checks[i].position = max(c.position, position+1)
		}
		if err := m.checkTablesAreThere(m.checks[i]); err != nil {
			return err
		}
	}
	slices.SortStableFunc(m.checks, func(a, b check) int { return a.position - b.position })
	s := setup{builder: m, done: map[*ir.Instr]bool{}, seen: map[*Expr]bool{}}
	for ready, h := range n.Hoists {
		s.flush(ready, n.Position(h.Instr))
		if err := s.checkSafe(h); err != nil {
			return err
		}
		s.hoist(h)
	}
	s.flush(len(n.Hoists), afterTables+1)
	for _, v := range m.invariants {
		s.value(v)
	}
	s.expr(m.scop.ParamValues...)
	for _, array := range m.scop.Arrays {
		s.expr(array.Strides...)
	}
	return nil
}

const (
	// afterAll is the position of the checks that concern the whole region.
	afterAll = 1 << 30
	// afterTables is that of the checks that scan a table of unknown length.
	afterTables = afterAll + 1
)

// checkTablesAreThere rejects a check that scans a table of unknown length, but must itself pass for the region to read all of that.
func (m *builder) checkTablesAreThere(c check) error {
	if c.position != afterTables {
		return nil
	}
	if len(c.errorPaths) > 0 {
		return m.reject(rules.Assumption, c.errorPaths[0], "this check cannot be made ahead, since its table may end at the entry that fails")
	}
	for _, pair := range c.overlaps {
		if pair.Other.Hoisted && (m.exprs.scansHoistedTable() || m.rowsDependOnHoists && len(pair.Written.Tables) == 0) {
			return m.rejectOverwritten(pair)
		}
	}
	return nil
}

type setup struct {
	*builder
	done map[*ir.Instr]bool
	seen map[*Expr]bool
}

func (a *Assumption) exprs() []*Expr {
	list := []*Expr{a.Holds}
	ranges := a.Over
	for _, span := range a.Apart {
		list = append(list, span.Base, span.Lo, span.Hi)
		ranges = slices.Concat(ranges, span.Over)
	}
	for _, r := range ranges {
		list = append(list, r.Lo, r.Hi)
	}
	return list
}

func (s setup) flush(ready, before int) {
	waiting := false
	s.checks = slices.DeleteFunc(s.checks, func(c check) bool {
		parts := c.assumption.exprs()
		_, scans := s.exprs.lastScan(parts)
		reads := scans || len(c.assumption.Over)+len(c.assumption.Apart) > 0
		if c.position >= before && reads || s.exprs.rank(parts...) > ready || waiting && reads {
			waiting = waiting || c.position >= 0
			return false
		}
		s.expr(parts...)
		s.scop.Setup = append(s.scop.Setup, Step{Assumption: c.assumption})
		return true
	})
}

// checkSafe rejects a hoist that may trap where the region would not, for want of a check that
// cannot be made yet: the region might first take an error path, or overwrite a loaded operand.
func (s setup) checkSafe(h *nest.Hoist) error {
	n := s.nest
	if n.Func.Checked { // its own checks have passed, on the very values that it uses
		return nil
	}
	overtakes := func(branch *ir.Instr) bool { return n.MayOvertake(branch, h) }
	for _, c := range s.checks {
		if !h.Harmless && slices.ContainsFunc(c.errorPaths, overtakes) {
			return s.reject(rules.Assumption, h.Instr, "this cannot be computed ahead, since an error path may be taken before it is reached")
		}
	}
	if !h.Dependent {
		return nil
	}
	earlier := func(load *nest.Access) bool { return n.Position(load.Instr) < n.Position(h.Instr) }
	for _, c := range s.checks {
		for _, pair := range c.overlaps {
			if pair.Other.Hoisted && slices.ContainsFunc(pair.Other.Accesses, earlier) &&
				slices.ContainsFunc(pair.Written.Accesses, func(w *nest.Access) bool { return w.Write && n.MayComeAfter(h, w) }) {
				return s.reject(rules.Alias, h.Instr, "this depends on "+pair.Other.Name()+", which may be overwritten through "+pair.Written.Name())
			}
		}
	}
	return nil
}

func (s setup) hoist(h *nest.Hoist) {
	step := &Hoist{Instr: h.Instr}
	if h.When != sym.True {
		step.When = s.exprs.cond(h.When)
	}
	if h.Base != nil {
		step.Value = s.exprs.load(h.Base, h.Offset, h.Instr.Type(), false)
	}
	s.add(step)
}

func (s setup) add(step *Hoist) {
	s.done[step.Instr] = true
	s.expr(step.When, step.Value)
	if step.Value == nil {
		for _, arg := range step.Instr.Args() {
			step.Args = append(step.Args, s.nest.Invariant(arg))
			s.value(s.nest.Invariant(arg))
		}
	}
	s.scop.Setup = append(s.scop.Setup, Step{Hoist: step})
}

// value hoists an invariant that cannot trap, if the region defines it.
func (s setup) value(v ir.Value) {
	if in := s.nest.Defines(v); in != nil && !s.done[in] && in.Op != ir.OpAlloca {
		s.add(&Hoist{Instr: in})
	}
}

func (s setup) expr(list ...*Expr) {
	for _, e := range list {
		if e != nil && !s.seen[e] {
			s.seen[e] = true
			if e.Op != ExprApply {
				s.value(e.Value)
			}
			s.expr(e.Args...)
		}
	}
}
