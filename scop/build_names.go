package scop

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/naming"
	"github.com/facet/facet/internal/source"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/internal/body"
)

// inSource returns the source's expression for a parameter, or for what the check loads from a table.
func (m *builder) inSource(a *sym.Atom) source.Expr {
	if a.Kind == sym.Param {
		return m.nest.Func.InSource(a.Value)
	}
	at := source.Offset{Bytes: a.X.Const}
	for _, t := range a.X.Terms {
		at.Indices = append(at.Indices, source.Index{Name: m.exprs.atom(t.Atom).String(), Stride: t.Coef})
	}
	return naming.Load(m.inSource(a.Of), at)
}

// scalarName returns the source's name for a value that crosses statements, or its line if that would be a long formula.
func (m *builder) scalarName(v ir.Value) string {
	const longest = 24
	name := m.nest.Func.InSource(v).Text
	if in, ok := v.(*ir.Instr); ok && len(name) > longest && strings.Contains(name, " ") && in.Pos.IsValid() {
		return fmt.Sprint("the value from line ", in.Pos.Line)
	}
	return name
}

// indexName returns a name for an index of the check, which no fixed variable has.
func (m *builder) indexName(depth int) string {
	f := m.nest.Func
	free := []string{"i", "j", "k", "r", "s"}
	taken := func(v ir.Value) {
		free = slices.DeleteFunc(free, func(name string) bool { return name == f.InSource(v).Text })
	}
	for _, p := range f.IR.Params {
		taken(p)
	}
	for l := f.Loops.Of(m.region.Entry); l != nil; l = l.Parent {
		if !slices.Contains(m.region.Loops, l) {
			for phi := range l.Header.Phis() {
				taken(phi)
			}
		}
	}
	if depth < len(free) {
		return free[depth]
	}
	return fmt.Sprint("row", depth)
}

// sourceLoops describes l and the loops around it, outermost first.
func (m *builder) sourceLoops(l *flow.Loop) []SourceLoop {
	if l.IsRoot() {
		return nil
	}
	if m.loops[l] == nil {
		m.loops[l] = append(slices.Clip(m.sourceLoops(l.Parent)), SourceLoop{
			Header: l.IR.Header, Counter: m.counterName(l), HasFixedLength: m.nest.HasFixedLength(l), SparedDivisions: m.nest.SparedDivisions(l),
		})
	}
	return m.loops[l]
}

// counterName returns the variable that equals the loop's dimension, or "".
func (m *builder) counterName(l *flow.Loop) string {
	for phi := range l.IR.Header.Phis() {
		x := m.nest.ValueAt(phi, l.Nodes[0])
		if x == nil || x.Base != nil {
			continue
		}
		// Go's range steps first, so its phi is one behind.
		if !x.Poly.Equal(l.Dim.Poly()) && (len(phi.Uses()) > 1 || !x.Poly.Equal(l.Dim.Poly().Plus(-1))) {
			continue
		}
		name := m.nest.Func.InSource(phi).Text
		if isMadeUp := strings.HasPrefix(name, "range") || name == "indvars" || phi.Name == ""; !isMadeUp && token.IsIdentifier(name) {
			return name
		}
	}
	return ""
}

// statementName returns the label of the part's last operation that has one, or else S and its number.
func (m *builder) statementName(part *body.Part) string {
	for _, t := range slices.Backward(part.Tasks) {
		if t.Instr != nil && t.Instr.Label() != "" && (t.Kind == body.Store || t.Kind == body.Compute) {
			return m.name(t.Instr.Label())
		}
	}
	return fmt.Sprintf("S%d", len(m.scop.Stmts))
}
