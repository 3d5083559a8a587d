package jscop

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// Import returns the schedule that a file gives s. If that would break a dependence, the error
// wraps a *deps.Violation.
//
// Only schedules are imported. In a file that Export wrote, a changed domain or access is an
// error. Polly names and shapes things its own way, so in its files the statements are matched by
// position, the parameters by the part that they play in the domains, and accesses are not read.
func Import(b *iset.Budget, s *scop.Scop, data []byte) (*schedule.Tree, error) {
	f, err := decode(data)
	if err != nil {
		return nil, err
	}
	if len(f.Statements) != len(s.Stmts) {
		return nil, fmt.Errorf("the file has %d statements, but the SCoP has %d", len(f.Statements), len(s.Stmts))
	}
	entries, length := make([]*entry, len(s.Stmts)), 0
	for i, stmt := range s.Stmts {
		at := slices.IndexFunc(f.Statements, func(st statement) bool { return st.Name == stmt.Name })
		if f.Version == 0 || at < 0 {
			at = i
		}
		entries[i] = &entry{statement: f.Statements[at], stmt: stmt}
		if err := entries[i].parse(b, s, f.Version > 0); err != nil {
			return nil, entries[i].explain(err)
		}
		length = max(length, len(entries[i].vector))
	}
	if err := matchParams(b, s, entries); err != nil {
		return nil, err
	}
	for _, e := range entries {
		if err := e.simplify(b, s); err != nil {
			return nil, e.explain(err)
		}
		e.vector = padded(e.vector, length, e.stmt)
	}
	root, err := build(entries, 0)
	if err != nil {
		return nil, err
	}
	tree := &schedule.Tree{Domain: s.Schedule.Domain, Root: root}
	dependences, err := deps.Compute(b, s)
	if err != nil {
		return nil, err
	}
	if err := dependences.Check(b, tree); err != nil {
		return nil, err
	}
	return tree, nil
}

func decode(data []byte) (f file, err error) {
	data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	position := func(offset int64) string {
		before := data[:max(offset-1, 0)]
		return fmt.Sprintf("%d:%d", 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n'))
	}
	err = json.Unmarshal(data, &f)
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return f, fmt.Errorf("%s: %w", position(bad.Offset), err)
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return f, fmt.Errorf("%s: %s cannot be a JSON %s", position(bad.Offset), cmp.Or(bad.Field, "the file"), bad.Value)
	}
	if err == nil && (f.Version < 0 || f.Version > version) {
		err = fmt.Errorf("the file has version %d, but this facet reads up to version %d", f.Version, version)
	}
	return f, err
}

// An entry is a statement of the file, matched with one of the SCoP.
type entry struct {
	statement
	stmt   *scop.Stmt
	domain iset.Set
	vector []iset.PwAff
}

func (e *entry) explain(err error) error {
	return fmt.Errorf("statement %s: %w", cmp.Or(e.Name, e.stmt.Name), err)
}

// maxDimensions is far more than any nest needs.
const maxDimensions = 128

func (e *entry) parse(b *iset.Budget, s *scop.Scop, ours bool) error {
	if e.Schedule == "" {
		return errors.New("it has no schedule")
	}
	order, err := iset.ParseMap(e.Schedule)
	if err != nil {
		return fmt.Errorf("schedule: %w", err)
	}
	dims := e.stmt.Domain.Dims()
	if order.In().Dims != dims {
		return fmt.Errorf("its schedule is for %d loops, but %s is in %d", order.In().Dims, e.stmt.Name, dims)
	}
	if order.Out().Dims > maxDimensions {
		return fmt.Errorf("its schedule has more than %d dimensions", maxDimensions)
	}
	if e.domain = e.stmt.Domain; e.Domain != "" {
		if e.domain, err = iset.ParseSet(e.Domain); err != nil {
			return fmt.Errorf("domain: %w", err)
		}
		if e.domain.Dims() != dims {
			return fmt.Errorf("its domain has %d dimensions, but %s is in %d loops", e.domain.Dims(), e.stmt.Name, dims)
		}
	}
	if ours {
		if err := e.checkUnchanged(b, s); err != nil {
			return err
		}
	}
	order = order.WithInName(e.stmt.Name)
	if single, err := order.IntersectDomain(e.domain).IsSingleValued(b); err != nil {
		return err
	} else if !single {
		return errors.New("its schedule gives some instances more than one time")
	}
	if whole, err := order.IsSingleValued(b); err != nil {
		return err
	} else if !whole {
		order = order.IntersectDomain(e.domain)
	}
	e.vector, err = order.PwAffs(b)
	return err
}

// hasDomain reports whether the statement runs exactly at the given points.
func (e *entry) hasDomain(b *iset.Budget, s *scop.Scop, domain iset.Set) (bool, error) {
	return e.stmt.Domain.IntersectParams(s.Context).IsEqual(b, domain.IntersectParams(s.Context))
}

func (e *entry) checkUnchanged(b *iset.Budget, s *scop.Scop) error {
	const advice = "only schedules can be changed; if the program has changed, export it again"
	if same, err := e.hasDomain(b, s, e.domain); err != nil {
		return err
	} else if !same {
		return fmt.Errorf("its domain is not %s: %s", e.stmt.Domain, advice)
	}
	if len(e.Accesses) != len(e.stmt.Accesses) {
		return fmt.Errorf("it has %d accesses, not %d: %s", len(e.Accesses), len(e.stmt.Accesses), advice)
	}
	for i, own := range e.stmt.Accesses {
		if e.Accesses[i] == (access{kindName(own), own.Relation.String()}) {
			continue
		}
		given, err := iset.ParseMap(e.Accesses[i].Relation)
		if err != nil {
			return fmt.Errorf("access %d: %w", i, err)
		}
		same := e.Accesses[i].Kind == kindName(own) && given.In().Dims == own.Relation.In().Dims && given.Out() == own.Relation.Out()
		if same {
			if same, err = own.Relation.IntersectDomain(e.stmt.Domain).IsEqual(b, given.IntersectDomain(e.stmt.Domain)); err != nil {
				return err
			}
		}
		if !same {
			return fmt.Errorf("access %d is not a %s of %s: %s", i, kindName(own), own.Relation, advice)
		}
	}
	return nil
}

// matchParams renames the parameters that the schedules use and the SCoP does not know, if some
// renaming makes the domains of the file those of the SCoP.
func matchParams(b *iset.Budget, s *scop.Scop, entries []*entry) error {
	var unknown []string
	note := func(names []string) {
		for _, name := range names {
			if !slices.Contains(s.Params, name) && !slices.Contains(unknown, name) {
				unknown = append(unknown, name)
			}
		}
	}
	for _, e := range entries {
		for _, f := range e.vector {
			note(f.UsedParams())
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	failure := fmt.Errorf("the schedule uses the parameter %s, but the SCoP has %v", unknown[0], s.Params)
	inSchedules := unknown
	unknown = nil
	for _, e := range entries {
		note(e.domain.UsedParams())
	}
	if slices.ContainsFunc(inSchedules, func(name string) bool { return !slices.Contains(unknown, name) }) {
		return failure
	}
	const maxUnknown = 5
	if len(unknown) > maxUnknown {
		return failure
	}
	known, err := findRenaming(b, s, entries, unknown, nil)
	if err != nil || known == nil {
		return cmp.Or(err, failure)
	}
	for _, e := range entries {
		for dim := range e.vector {
			for i, name := range unknown {
				e.vector[dim] = e.vector[dim].SubstituteParam(name, iset.Param(iset.ParamSpace(), known[i]))
			}
		}
	}
	return nil
}

// findRenaming extends chosen to a parameter of s for each unknown one, or returns nil.
func findRenaming(b *iset.Budget, s *scop.Scop, entries []*entry, unknown, chosen []string) ([]string, error) {
	if len(chosen) < len(unknown) {
		for _, name := range s.Params {
			if !slices.Contains(chosen, name) {
				if found, err := findRenaming(b, s, entries, unknown, append(slices.Clip(chosen), name)); found != nil || err != nil {
					return found, err
				}
			}
		}
		return nil, nil
	}
	for _, e := range entries {
		domain := e.domain
		for i, name := range unknown {
			domain = domain.IntersectParams(iset.Param(iset.ParamSpace(), name).Eq(iset.Param(iset.ParamSpace(), chosen[i])))
		}
		if same, err := e.hasDomain(b, s, domain.ProjectParams(unknown...)); !same || err != nil {
			return nil, err
		}
	}
	return chosen, nil
}

// simplify makes sure that every instance has a time, and drops the conditions that all meet.
func (e *entry) simplify(b *iset.Budget, s *scop.Scop) (err error) {
	instances := e.stmt.Domain.IntersectParams(s.Context)
	for dim, f := range e.vector {
		missed, err := instances.Subtract(b, f.Domain())
		if err != nil {
			return err
		}
		if point, some, err := missed.Sample(b); err != nil {
			return err
		} else if some {
			return fmt.Errorf("its schedule gives no time to the instance %v", point.Out)
		}
		if linear, ok := f.Linear(s.Params); ok {
			e.vector[dim] = iset.Linear(iset.SetSpace(s.Params, e.stmt.Name, instances.Dims()), linear)
		} else if e.vector[dim], err = f.Gist(b, instances); err != nil {
			return err
		}
	}
	for _, m := range e.Marks {
		if _, ok := parseKind(m.Kind); !ok {
			return fmt.Errorf("the mark %q is not parallel, vector or unrolled", m.Kind)
		}
		if m.Dimension < 0 || m.Dimension >= len(e.vector) {
			return fmt.Errorf("it marks dimension %d of a schedule that has %d", m.Dimension, len(e.vector))
		}
		const maxLanes = 1024
		if m.Lanes < 0 || m.Lanes > maxLanes || m.Kind == schedule.Vector.String() && m.Lanes&(m.Lanes-1) != 0 {
			return fmt.Errorf("a %s loop cannot have %d lanes", m.Kind, m.Lanes)
		}
	}
	return nil
}

func parseKind(name string) (schedule.LoopKind, bool) {
	for _, kind := range []schedule.LoopKind{schedule.Parallel, schedule.Vector, schedule.Unrolled} {
		if kind.String() == name {
			return kind, true
		}
	}
	return schedule.Sequential, false
}

// build returns the tree for the dimensions from dim on. One that is constant for every statement
// makes a sequence, and any other a loop. Statements with equal times run in source order.
func build(entries []*entry, dim int) (schedule.Node, error) {
	if len(entries) == 1 && dim == len(entries[0].vector) {
		return &schedule.Leaf{Stmt: entries[0].stmt.Name}, nil
	}
	positions := map[*entry]int64{}
	for i, e := range entries {
		if dim == len(e.vector) {
			positions[e] = int64(i)
		} else if position, ok := e.vector[dim].AsConstant(); ok {
			positions[e] = position
		} else {
			return buildLoop(entries, dim)
		}
	}
	for _, e := range entries {
		if slices.ContainsFunc(e.Marks, func(m mark) bool { return m.Dimension == dim }) {
			return nil, e.explain(fmt.Errorf("it marks dimension %d, which is not a loop", dim))
		}
	}
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(positions[a], positions[b]) })
	sequence := &schedule.Sequence{}
	for len(entries) > 0 {
		count := 1
		for count < len(entries) && positions[entries[count]] == positions[entries[0]] {
			count++
		}
		child, err := build(entries[:count], min(dim+1, len(entries[0].vector)))
		if err != nil {
			return nil, err
		}
		sequence.Children, entries = append(sequence.Children, child), entries[count:]
	}
	if len(sequence.Children) == 1 {
		return sequence.Children[0], nil
	}
	return sequence, nil
}

func buildLoop(entries []*entry, dim int) (schedule.Node, error) {
	child, err := build(entries, dim+1)
	if err != nil {
		return nil, err
	}
	loop := schedule.Loop{At: map[string]iset.PwAff{}}
	for _, e := range entries {
		loop.At[e.stmt.Name] = e.vector[dim]
		for _, m := range e.Marks {
			if m.Dimension != dim {
				continue
			}
			kind, _ := parseKind(m.Kind)
			if loop.Kind != schedule.Sequential && (loop.Kind != kind || loop.Lanes != m.Lanes) {
				return nil, e.explain(fmt.Errorf("the loop over dimension %d has two different marks", dim))
			}
			if kind == schedule.Vector && hasLoop(child) {
				return nil, e.explain(fmt.Errorf("the vector loop over dimension %d is not innermost", dim))
			}
			loop.Kind, loop.Lanes = kind, m.Lanes
		}
	}
	if inner, ok := child.(*schedule.Band); ok {
		return &schedule.Band{Loops: append([]schedule.Loop{loop}, inner.Loops...), Child: inner.Child}, nil
	}
	return &schedule.Band{Loops: []schedule.Loop{loop}, Child: child}, nil
}

func hasLoop(node schedule.Node) bool {
	if sequence, ok := node.(*schedule.Sequence); ok {
		return slices.ContainsFunc(sequence.Children, hasLoop)
	}
	_, ok := node.(*schedule.Band)
	return ok
}
