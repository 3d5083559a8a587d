package scop

import (
	"cmp"
	"slices"

	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// privatizeArray gives each iteration of the web a copy of an array that serves it as a workspace. The program may read the array
// later, so each writer gets a statement NAME_last, which copies what it writes in the last iteration.
func (w *web) privatizeArray(p schedule.Private) error {
	array := w.variable
	if p.Home != "" || p.Dims < 1 || p.Dims > w.loops || array.Indirect > 0 || len(array.InPlace) > 0 {
		return notPrivate("%s cannot have a copy for each of %d loops", array.Name, p.Dims)
	}
	accesses := w.model.AccessesTo(array)
	for _, a := range accesses {
		if op := a.Op(); op == nil || op.Type != array.Elem || a.Approximate || a.Kind == MayWrite {
			return notPrivate("%s does not access whole elements of %s at known places", a.Stmt.Name, array.Name)
		}
	}
	writes := slices.DeleteFunc(slices.Clone(accesses), func(a *Access) bool { return a.Kind == Read })
	for _, a := range accesses {
		if err := w.checkFilled(a, writes); err != nil {
			return err
		}
	}
	last, err := w.lastIteration(writes)
	if err != nil {
		return err
	}

	temp := &Array{Name: array.Name + "_private", Source: array.Source, Kind: Temp, Dims: p.Dims + array.Dims, Elem: array.Elem, Loops: w.loops, OwnDims: array.Dims}
	w.model.Arrays = append(w.model.Arrays, temp)
	for _, old := range w.users {
		user := old.copyWith(old.Domain)
		for _, a := range user.AccessesTo(array) {
			w.moveInto(temp, a)
		}
		parts := []*Stmt{user}
		if !array.Local || array.lasts {
			copier, err := w.copier(old, temp, last)
			if err != nil {
				return err
			}
			parts = append(parts, copier...)
		}
		w.model.replace(old, parts...)
	}
	return nil
}

// moveInto makes an access go to its iteration's copy.
func (w *web) moveInto(temp *Array, a *Access) {
	a.moveTo(temp, slices.Concat(w.counters(a.Stmt)[w.loops-temp.Counters():], a.Subscripts))
}

// checkFilled makes sure that an access, if it reads, finds only what its own iteration has written.
func (w *web) checkFilled(read *Access, writes []*Access) (err error) {
	if read.Kind != Read {
		return nil
	}
	missing := read.Stmt.Domain.IntersectParams(w.model.Context)
	for _, write := range writes {
		sameElement := read.Relation.ApplyRange(write.Relation.IntersectDomain(write.Stmt.Domain).Reverse())
		if missing, err = missing.Subtract(w.budget, sameElement.Intersect(w.earlier(read, write)).Domain()); err != nil {
			return err
		}
	}
	if none, err := missing.IsEmpty(w.budget); err != nil || none {
		return err
	}
	// A line that is read from its end, as t[n - 1], must have one.
	space := iset.SetSpace(w.model.Params, "", 0)
	for i, name := range w.model.Params {
		positive := iset.Constant(space, 0).Lt(iset.Param(space, name)).Params()
		if none, err := missing.IntersectParams(positive).IsEmpty(w.budget); err != nil || none {
			w.model.assume(positive, &Expr{Op: ExprLE, Args: []*Expr{{Op: ExprConst, Int: 1}, w.model.ParamValues[i]}})
			return err
		}
	}
	return notPrivate("%s may read what an earlier iteration left in %s", read.Stmt.Name, w.variable.Name)
}

// assume narrows a derived model to some values of the parameters, for which holds is the test.
func (s *Scop) assume(params iset.Set, holds *Expr) {
	s.Context = s.Context.IntersectParams(params)
	s.Setup = append(slices.Clip(s.Setup), Step{Assumption: &Assumption{Kind: Shape, Text: "a workspace is not empty: " + holds.String(), Holds: holds}})
}

// earlier maps each instance of one access to those of another that come before it, in the same iteration of the web.
func (w *web) earlier(later, other *Access) iset.Map {
	dims := later.Stmt.Domain.Dims()
	pair := iset.SetSpace(w.model.Params, "", dims+other.Stmt.Domain.Dims())
	before, tied := iset.Empty(pair), iset.Universe(pair)
	for dim := range w.model.sharedLoops(later.Stmt, other.Stmt) {
		ours, theirs := iset.Var(pair, dim), iset.Var(pair, dims+dim)
		if dim >= w.loops {
			before = before.Union(tied.Intersect(theirs.Lt(ours)))
		}
		tied = tied.Intersect(theirs.Eq(ours))
	}
	all := w.model.AccessesTo(w.variable)
	if slices.Index(all, other) < slices.Index(all, later) {
		before = before.Union(tied)
	}
	return before.Unwrap(later.Stmt.Domain.Tuple(), other.Stmt.Domain.Tuple())
}

// lastIteration returns the last in which the array is written, if that overwrites all that the others have.
func (w *web) lastIteration(writes []*Access) (last iset.Set, err error) {
	if len(writes) == 0 {
		return last, notPrivate("%s is never written", w.variable.Name)
	}
	written := writes[0].Relation.ApplyDomain(w.iteration(writes[0].Stmt))
	for _, write := range writes[1:] {
		written = written.Union(write.Relation.ApplyDomain(w.iteration(write.Stmt)))
	}
	if last, err = written.Domain().LexMax(w.budget); err != nil {
		return last, err
	}
	if covers, err := written.Range().IsSubset(w.budget, last.Apply(written)); err != nil || !covers {
		return last, cmp.Or(err, notPrivate("the last iteration does not overwrite all of %s", w.variable.Name))
	}
	return last, nil
}

// copier returns the statement that repeats a user's stores in the last iteration, if there are any.
func (w *web) copier(user *Stmt, temp *Array, last iset.Set) ([]*Stmt, error) {
	domain, err := last.Apply(w.iteration(user).Reverse()).Coalesce(w.budget)
	if err != nil {
		return nil, err
	}
	name := user.Name + "_last"
	if w.model.Stmt(name) != nil {
		name += "_" + w.variable.Name
	}
	copier := user.copyWith(domain.WithName(name))
	writes := slices.DeleteFunc(copier.AccessesTo(w.variable), func(a *Access) bool { return a.Kind == Read })
	if len(writes) == 0 {
		return nil, nil
	}
	var body []*Op
	var accesses []*Access
	for _, write := range writes {
		read := *write
		read.Kind = Read
		w.moveInto(temp, &read)
		load := &Op{Kind: Load, Type: temp.Elem, Access: &read}
		body = append(body, load, &Op{Kind: Store, Type: temp.Elem, Access: write, Args: []*Op{load}, Instr: write.Op().Instr})
		accesses = append(accesses, &read, write)
	}
	copier.Body, copier.Accesses = body, accesses
	return []*Stmt{copier}, nil
}
