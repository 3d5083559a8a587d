package scop

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// ErrNotPrivate is wrapped by the error for a scalar that cannot live where a [schedule.Private] puts it.
var ErrNotPrivate = errors.New("the scalar cannot be made private")

func notPrivate(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrNotPrivate, fmt.Sprintf(format, args...))
}

// Privatize returns a copy of s in which a scalar has become elements of an array, or an array has a copy for each iteration.
// A statement that is left copying an element onto itself is dropped.
func (s *Scop) Privatize(b *iset.Budget, p schedule.Private) (*Scop, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(s.Arrays, func(a *Array) bool { return a.Name == p.Scalar && a.Kind != Temp })
	if i < 0 || s.Arrays[i].LiveOut {
		return nil, notPrivate("%s is no variable of the program, or is a scalar that is used after the region", p.Scalar)
	}
	w := newWeb(b, s.derive(), s.Arrays[i])
	privatize := w.privatizeScalar
	if w.variable.Kind == Memory {
		privatize = w.privatizeArray
	}
	if err := privatize(p); err != nil {
		return nil, err
	}
	w.model.Schedule.Private = append(slices.Clip(s.Schedule.Private), p)
	return w.model, nil
}

func (w *web) privatizeScalar(p schedule.Private) error {
	if err := w.checkPrivate(); err != nil {
		return err
	}
	move := w.expand
	if p.Home != "" {
		move = w.moveHome
	}
	if err := move(p); err != nil {
		return err
	}
	w.model.Arrays = slices.DeleteFunc(w.model.Arrays, func(a *Array) bool { return a == w.variable })
	return nil
}

// A web is a scalar, or a workspace, with the statements that use it. An iteration of the web is one of the loops around
// all of them. Their counters are the first iterators of each user.
type web struct {
	budget   *iset.Budget
	model    *Scop
	variable *Array
	users    []*Stmt
	loops    int
	steps    []schedule.Node // the body of the innermost of those loops
}

func newWeb(b *iset.Budget, s *Scop, scalar *Array) *web {
	users, names := s.Users(scalar)
	w := &web{budget: b, model: s, variable: scalar, users: users}
	loops, body := s.Schedule.Shared(names...)
	w.loops = len(loops)
	if sequence, ok := body.(*schedule.Sequence); ok {
		w.steps = sequence.Children
	}
	return w
}

// step returns the place of stmt in the body of the web's loops, or -1.
func (w *web) step(stmt *Stmt) int {
	return slices.IndexFunc(w.steps, func(n schedule.Node) bool { return slices.Contains(n.Stmts(), stmt.Name) })
}

// counters returns the iteration to which an instance of stmt belongs.
func (w *web) counters(stmt *Stmt) []iset.PwAff {
	counters := make([]iset.PwAff, w.loops)
	for dim := range counters {
		counters[dim] = iset.Var(stmt.Domain.Space(), dim)
	}
	return counters
}

func (w *web) iteration(stmt *Stmt) iset.Map {
	return iset.MapFromPwAffs(stmt.Domain.Space(), "", w.counters(stmt)...).IntersectDomain(stmt.Domain)
}

// covers reports whether, in each iteration in which user runs, one of the others runs.
func (w *web) covers(others []*Stmt, user *Stmt) (bool, error) {
	needed := w.iteration(user).Range()
	cover := iset.Empty(needed.Space())
	for _, other := range others {
		cover = cover.Union(w.iteration(other).Range())
	}
	if covered, err := needed.IsSubset(w.budget, cover); covered || err != nil {
		return covered, err
	}
	return needed.IntersectParams(w.model.Context).IsSubset(w.budget, cover)
}

// checkPrivate makes sure that no value passes from one iteration to another.
func (w *web) checkPrivate() error {
	if w.loops == 0 || len(w.steps) == 0 {
		return notPrivate("no loop holds several users of %s", w.variable.Name)
	}
	writesFirst := func(s *Stmt) bool { return s.AccessesTo(w.variable)[0].Kind == MustWrite }
	for _, user := range w.users {
		reads := slices.ContainsFunc(user.AccessesTo(w.variable), func(a *Access) bool { return a.Kind == Read })
		if !reads || writesFirst(user) {
			continue
		}
		earlier := slices.DeleteFunc(slices.Clone(w.users), func(s *Stmt) bool { return w.step(s) >= w.step(user) || !writesFirst(s) })
		if covered, err := w.covers(earlier, user); err != nil || !covered {
			return cmp.Or(err, notPrivate("%s may read what an earlier iteration left in %s", user.Name, w.variable.Name))
		}
	}
	return nil
}

// moveTo makes an access go to an element of another array.
func (a *Access) moveTo(array *Array, subscripts []iset.PwAff) {
	a.Array = array
	a.Subscripts = subscripts
	a.Relation = iset.MapFromPwAffs(a.Stmt.Domain.Space(), array.Name, subscripts...)
}

// redirect replaces the users by copies that access an element of array instead of the scalar.
func (w *web) redirect(array *Array, subscripts func(user *Stmt) []iset.PwAff) {
	for i, old := range w.users {
		user := old.copyWith(old.Domain)
		at := subscripts(user)
		for _, a := range user.AccessesTo(w.variable) {
			a.moveTo(array, slices.Clone(at))
		}
		w.users[i] = user
		w.model.Stmts[slices.Index(w.model.Stmts, old)] = user
	}
}

// expand moves the scalar to a new array.
func (w *web) expand(p schedule.Private) error {
	if p.Dims < 1 || p.Dims > w.loops {
		return notPrivate("%s cannot have %d dimensions in %d loops", p.Scalar, p.Dims, w.loops)
	}
	temp := &Array{Name: p.Scalar, Source: w.variable.Source, Kind: Temp, Dims: p.Dims, Elem: w.variable.Elem, Loops: w.loops}
	w.model.Arrays = append(w.model.Arrays, temp)
	w.redirect(temp, func(user *Stmt) []iset.PwAff { return w.counters(user)[w.loops-p.Dims:] })
	return nil
}

// moveHome moves the scalar to an element that its last user overwrites anyway.
func (w *web) moveHome(p schedule.Private) error {
	last := w.users[len(w.users)-1]
	_, alone := w.steps[w.step(last)].(*schedule.Leaf)
	if last.Name != p.Home || !alone || p.Access < 0 || p.Access >= len(last.Accesses) || !w.isHome(last.Accesses[p.Access]) {
		return notPrivate("access %d of %s does not overwrite a whole element once %s is no longer needed", p.Access, p.Home, p.Scalar)
	}
	home := last.Accesses[p.Access]
	if err := w.checkVacant(home); err != nil {
		return err
	}
	w.redirect(home.Array, func(user *Stmt) []iset.PwAff {
		subscripts := make([]iset.PwAff, len(home.Subscripts))
		for i, subscript := range home.Subscripts {
			subscripts[i] = subscript.Pullback(user.Domain.Space(), w.counters(user))
		}
		return subscripts
	})
	for _, user := range w.users {
		idle, err := copiesOntoItself(w.budget, user)
		if err != nil {
			return err
		}
		if idle {
			w.model.replace(user)
		}
	}
	return nil
}

// isHome reports whether an access always overwrites one whole element of memory that could hold the
// scalar, after its statement's last use of that.
func (w *web) isHome(a *Access) bool {
	store := a.Op()
	if store == nil || store.Guard != nil || a.Kind != MustWrite || a.Approximate {
		return false
	}
	later := a.Stmt.Accesses[slices.Index(a.Stmt.Accesses, a):]
	if slices.ContainsFunc(later, func(other *Access) bool { return other.Array == w.variable }) {
		return false
	}
	// The scalar's loads and stores have no instruction of their own, so they promise the type's alignment.
	if store.Instr != nil && store.Instr.Align != 0 && store.Instr.Align < w.model.Func.Module().Layout.AlignOf(store.Type) {
		return false
	}
	array := a.Array
	return array.Kind == Memory && array.Dims > 0 && len(array.InPlace) == 0 && store.Type == w.variable.Elem && store.Type == array.Elem
}

// checkVacant makes sure that home is overwritten in every iteration that uses the scalar, and that nothing
// touches its element while the scalar lives.
func (w *web) checkVacant(home *Access) error {
	first := w.users[0]
	last := home.Stmt
	for _, user := range w.users[:len(w.users)-1] {
		if covered, err := w.covers([]*Stmt{last}, user); err != nil || !covered {
			return cmp.Or(err, notPrivate("%s does not always run after %s", last.Name, user.Name))
		}
	}
	element := home.Relation.ApplyDomain(w.iteration(last))
	for _, stmt := range w.model.Stmts {
		if step := w.step(stmt); step < w.step(first) || step > w.step(last) {
			continue
		}
		for _, a := range w.during(stmt, home) {
			if a.Array != home.Array {
				continue
			}
			if apart, err := a.Relation.ApplyDomain(w.iteration(stmt)).IsDisjoint(w.budget, element); err != nil || !apart {
				return cmp.Or(err, notPrivate("%s touches the element while it would hold %s", stmt.Name, w.variable.Name))
			}
		}
	}
	return nil
}

// during returns the accesses of stmt that may happen after the scalar's first write and before
// home takes its final value.
func (w *web) during(stmt *Stmt, home *Access) []*Access {
	_, alone := w.steps[w.step(stmt)].(*schedule.Leaf)
	switch {
	case stmt == home.Stmt:
		return stmt.Accesses[:slices.Index(stmt.Accesses, home)]
	case stmt == w.users[0] && alone:
		return stmt.Accesses[slices.Index(stmt.Accesses, stmt.AccessesTo(w.variable)[0]):]
	}
	return stmt.Accesses
}

// copiesOntoItself reports whether all that a statement does is to store what it has just loaded from there.
func copiesOntoItself(b *iset.Budget, stmt *Stmt) (bool, error) {
	if len(stmt.Accesses) != 2 || slices.ContainsFunc(stmt.Body, func(op *Op) bool { return op.Kind == Compute }) {
		return false, nil
	}
	read := stmt.Accesses[0]
	write := stmt.Accesses[1]
	store := stmt.Body[len(stmt.Body)-1]
	if store.Access != write || store.Kind != Store || store.Args[0].Access != read || read.Array != write.Array || read.Approximate || write.Approximate {
		return false, nil
	}
	return read.Relation.IntersectDomain(stmt.Domain).IsEqual(b, write.Relation.IntersectDomain(stmt.Domain))
}
