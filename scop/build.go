package scop

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/internal/sym"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop/detect"
	"github.com/facet/facet/scop/internal/body"
	"github.com/facet/facet/scop/internal/nest"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/rules"
	"github.com/facet/facet/scop/schedule"
)

// Build returns the model of a region, whose function must not have changed since it was found.
// A nil budget has no limit. Build never changes the function, and its error is always a
// [*detect.Rejection]. Calls for one region must not run at the same time.
func Build(b *iset.Budget, r *detect.Region) (*Scop, error) {
	if r == nil || r.Description() == nil {
		return nil, &detect.Rejection{Kind: rules.Unverified, Message: "the region was not found by package detect"}
	}
	n := r.Description()
	n.SetBudget(b)
	m := &builder{
		nest: n, region: r, budget: b,
		scop:   &Scop{Func: r.Func, Entry: r.Entry, Exit: r.Exit, Blocks: r.Blocks, Depth: r.Depth},
		memory: map[*nest.Array]*Array{}, scalars: map[*body.Scalar]*Array{}, names: map[string]bool{},
		domains: map[*sym.Cond]iset.Set{}, loops: map[*flow.Loop][]SourceLoop{},
	}
	m.exprs = newExprs(m)
	err := m.build()
	if failure := n.Err(); failure != nil {
		err = failure // all else may follow from it
	}
	var rejection *detect.Rejection
	switch {
	case err == nil:
		return m.scop, nil
	case errors.As(err, &rejection):
		return nil, rejection
	}
	why := nest.GaveUp(err)
	return nil, m.reject(why.Kind, nil, why.Message)
}

// BuildAll models each region with a budget of the given steps. Where that fails, it tries the regions
// inside. The rejections are those of found, and then its own.
func BuildAll(found *detect.Result, steps int64) ([]*Scop, []*detect.Rejection) {
	if found == nil {
		return nil, nil
	}
	var scops []*Scop
	rejections := slices.Clone(found.Rejections)
	for _, r := range found.Regions {
		s, err := Build(iset.NewBudget(steps), r)
		var rejection *detect.Rejection
		if !errors.As(err, &rejection) {
			scops = append(scops, s)
			continue
		}
		inner, more := BuildAll(found.Inside(r), steps)
		scops = append(scops, inner...)
		rejections = append(append(rejections, rejection), more...)
	}
	return scops, rejections
}

type builder struct {
	nest   *nest.Nest
	region *detect.Region
	budget *iset.Budget
	scop   *Scop
	exprs  *exprs

	params  []*sym.Atom // in the order of Scop.Params
	names   map[string]bool
	domains map[*sym.Cond]iset.Set
	memory  map[*nest.Array]*Array
	scalars map[*body.Scalar]*Array
	errno   *Array
	loops   map[*flow.Loop][]SourceLoop

	parts        []*body.Part // one for each of Scop.Stmts
	invariants   []ir.Value   // that statements and arrays name
	requirements nest.Requirements
	checks       []check
	busy         []sym.Clause // the parameters for which a nest of loops runs
	// rowsDependOnHoists says that hoisted values decide which entries of the tables of rows are there.
	rowsDependOnHoists bool
}

func (m *builder) reject(kind rules.Kind, in *ir.Instr, message string) error {
	return m.region.Reject(kind, in, message)
}

// spend charges the budget, and gives up if the algebra has failed.
func (m *builder) spend(steps int) { bail.Out(m.nest.Spend(steps)) }

// maxStatements bounds a model. Dependences cost at least the square of it.
const maxStatements = 160

func (m *builder) build() (err error) {
	defer bail.Catch(&err)
	s := m.scop
	code, err := body.Make(m.nest)
	if err != nil {
		return err
	}
	m.parts = code.Parts
	m.requirements = slices.Concat(m.nest.Requirements, code.Requirements)
	if len(m.parts) > maxStatements {
		return m.reject(rules.ComplexControl, nil, fmt.Sprintf("the region has more than %d statements", maxStatements))
	}
	if err := m.checkRequirements(); err != nil {
		return err
	}
	m.findParams()
	s.Context = m.context()
	for _, part := range m.parts {
		if err := m.addStatement(part); err != nil {
			return err
		}
	}
	for i, value := range m.nest.LiveOuts {
		s.LiveOuts = append(s.LiveOuts, LiveOut{value, m.scalar(code.LiveOuts[i])})
	}
	if err := m.checkArrays(); err != nil {
		return err
	}
	if err := m.arrangeSetup(); err != nil {
		return err
	}
	m.addSchedule()
	s.markLocals()
	for _, box := range m.nest.Boxes {
		s.BoxedLoops += box.Loops
	}
	s.ordinary = m.exprs.cond(m.severalTrips())
	s.source = snapshot(s.Blocks)
	return nil
}

// reserved are the words that sets print with a meaning of their own.
var reserved = []string{"and", "or", "not", "exists", "floor", "ceil", "floord", "ceild", "min", "max", "mod", "true", "false", "implies", "rat", "infty"}

// name makes a new identifier from a text.
func (m *builder) name(text string) string {
	name := strings.Map(func(r rune) rune {
		switch {
		case r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9':
			return r
		case r == '%' || r == '@':
			return -1
		}
		return '_'
	}, text)
	// Dimensions and existentials print as a letter and a number.
	if stem := strings.TrimRight(name, "0123456789"); stem == "" || name[0] <= '9' || len(stem) == 1 && stem != name || slices.Contains(reserved, name) {
		name = "p_" + name
	}
	for base, i := name, 0; m.names[name] || name == "p_"; i++ {
		name = fmt.Sprintf("%s_%d", strings.TrimSuffix(base, "_"), i)
	}
	m.names[name] = true
	return name
}

func (m *builder) addSchedule() {
	domains := make([]iset.Set, len(m.scop.Stmts))
	for i, stmt := range m.scop.Stmts {
		domains[i] = stmt.Domain
	}
	m.scop.Schedule = &schedule.Tree{Domain: iset.NewUnionSet(domains...), Root: m.order(0, len(m.parts), 0)}
}

// order returns the original schedule of the statements from first up to end, inside depth loops.
func (m *builder) order(first, end, depth int) schedule.Node {
	loopOf := func(i int) *flow.Loop {
		l := m.parts[i].Loop
		for l.Depth > depth+1 {
			l = l.Parent
		}
		return l
	}
	var children []schedule.Node
	for i := first; i < end; {
		l := loopOf(i)
		if l.Depth == depth {
			children = append(children, &schedule.Leaf{Stmt: m.scop.Stmts[i].Name})
			i++
			continue
		}
		from := i
		at := map[string]iset.PwAff{}
		for ; i < end && loopOf(i) == l; i++ {
			at[m.scop.Stmts[i].Name] = iset.Var(m.scop.Stmts[i].Domain.Space(), depth)
		}
		children = append(children, &schedule.Band{Loops: []schedule.Loop{{At: at}}, Child: m.order(from, i, depth+1)})
	}
	if len(children) == 1 {
		return children[0]
	}
	return &schedule.Sequence{Children: children}
}
