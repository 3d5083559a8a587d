package scop

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/analysis/temporary"
	"github.com/facet/facet/scop/iset"
)

// ErrNotTemporary is wrapped by the error for an array that cannot be forwarded or shrunk.
var ErrNotTemporary = errors.New("the array must stay as it is")

func notTemporary(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrNotTemporary, fmt.Sprintf(format, args...))
}

// markLocals sets Local for each array of a model that has just been built.
func (s *Scop) markLocals() {
	for _, array := range s.Arrays {
		if array.Kind != Memory || array.Indirect > 0 || len(array.InPlace) > 0 {
			continue
		}
		allocation := alias.Object(array.Base)
		uses, ok := temporary.UsesOf(allocation)
		if !ok || len(uses.Calls) > 0 {
			continue
		}
		modelled := map[*ir.Instr]bool{}
		for _, a := range s.AccessesTo(array) {
			op := a.Op()
			if ok = ok && op != nil && op.Type == array.Elem && !a.Approximate; ok {
				modelled[op.Instr] = true
			}
		}
		array.Local = ok && !slices.ContainsFunc(uses.Accesses, func(in *ir.Instr) bool { return !modelled[in] })
		if array.Local && reachesAccess(s.Exit, allocation, modelled) {
			// The next run may fail the check, and then read what this one should have stored.
			array.lasts = true
			array.Local = s.checksOnlyLayout()
		}
	}
}

// reachesAccess reports whether a path from a block, which may be nil, comes to one of some accesses while the contents
// of their allocation last.
func reachesAccess(from *ir.Block, allocation ir.Value, accesses map[*ir.Instr]bool) bool {
	seen := map[*ir.Block]bool{nil: true}
	for work := []*ir.Block{from}; len(work) > 0; work = work[1:] {
		if seen[work[0]] {
			continue
		}
		seen[work[0]] = true
		for in := range work[0].Instrs() {
			if accesses[in] {
				return true
			}
			if ir.Value(in) == allocation || effects.Lifetime(in) == allocation {
				break
			}
			work = append(work, in.Succs()...)
		}
	}
	return false
}

// checksOnlyLayout reports whether the statements have their domains and subscripts even in a run that fails the check.
func (s *Scop) checksOnlyLayout() bool {
	assumesMore := func(step Step) bool {
		if step.Hoist != nil {
			return !step.Hoist.Instr.IsSpeculatable() // an overlap may change what is loaded
		}
		return step.Assumption.Kind != NoAlias && step.Assumption.Kind != InBounds
	}
	isAnySize, err := iset.Universe(s.Context.Space()).IsSubset(nil, s.Context)
	return err == nil && isAnySize && !slices.ContainsFunc(s.Setup, assumesMore)
}

// AccessesTo lists the accesses of all statements to one array, in source order.
func (s *Scop) AccessesTo(array *Array) (accesses []*Access) {
	for _, stmt := range s.Stmts {
		accesses = append(accesses, stmt.AccessesTo(array)...)
	}
	return accesses
}

// local returns the array with some name, if it is Local.
func (s *Scop) local(name string) (*Array, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(s.Arrays, func(a *Array) bool { return a.Name == name && a.Local })
	if i < 0 {
		return nil, notTemporary("%s is not memory that only the region uses", name)
	}
	// A reshaped model may check more than the one that was built.
	if s.Arrays[i].lasts && (len(s.Probes) > 0 || !s.checksOnlyLayout()) {
		return nil, notTemporary("a later run may need the contents of %s, if it fails the check", name)
	}
	return s.Arrays[i], nil
}

// sharedLoops counts the source's loops around both statements. Their counters are the first iterators of each.
func (s *Scop) sharedLoops(a, b *Stmt) int {
	loops, _ := s.Schedule.Shared(a.Name, b.Name)
	return len(loops)
}

func (s *Scop) precedes(a, b *Stmt) bool { return slices.Index(s.Stmts, a) < slices.Index(s.Stmts, b) }

// iterations maps each instance of stmt to its counters in the outermost loops.
func iterations(stmt *Stmt, loops int) iset.Map {
	counters := make([]iset.PwAff, loops)
	for dim := range counters {
		counters[dim] = iset.Var(stmt.Domain.Space(), dim)
	}
	return iset.MapFromPwAffs(stmt.Domain.Space(), "", counters...).IntersectDomain(stmt.Domain)
}

// checkWrittenFirst makes sure that each element is read only after an earlier statement has written it, in the same
// iteration of the loops around both. No value then comes from before the region, or from another such iteration.
func (s *Scop) checkWrittenFirst(b *iset.Budget, array *Array) (err error) {
	accesses := s.AccessesTo(array)
	for _, read := range accesses {
		if read.Kind != Read {
			continue
		}
		missing := read.Relation.IntersectDomain(read.Stmt.Domain.IntersectParams(s.Context))
		for _, write := range accesses {
			if write.Kind != MustWrite || !s.precedes(write.Stmt, read.Stmt) || missing.Disjuncts() == 0 {
				continue
			}
			loops := s.sharedLoops(write.Stmt, read.Stmt)
			written := iterations(read.Stmt, loops).ApplyRange(write.Relation.ApplyDomain(iterations(write.Stmt, loops)))
			if missing, err = missing.Subtract(b, written); err != nil {
				return err
			}
		}
		if none, err := missing.IsEmpty(b); err != nil || !none {
			return cmp.Or(err, notTemporary("%s may read an element of %s that was not just written", read.Stmt.Name, array.Name))
		}
	}
	return nil
}

// Shrink returns a copy of s in which a Local array has become a Temp. Generated code then has memory of its own for
// it, of no more than [Scop.Windows] asks for.
func (s *Scop) Shrink(b *iset.Budget, name string) (*Scop, error) {
	array, err := s.local(name)
	if err != nil {
		return nil, err
	}
	if err := s.checkWrittenFirst(b, array); err != nil {
		return nil, err
	}
	users, names := s.Users(array)
	loops, _ := s.Schedule.Shared(names...)
	temp := &Array{Name: name, Kind: Temp, Dims: array.Dims, Elem: array.Elem, Loops: len(loops), Shrunk: true}
	derived := s.derive()
	derived.Arrays[slices.Index(s.Arrays, array)] = temp
	for _, old := range users {
		user := old.copyWith(old.Domain)
		for _, a := range user.AccessesTo(array) {
			a.Array = temp
		}
		derived.Stmts[slices.Index(s.Stmts, old)] = user
	}
	derived.Schedule.Shrunk = append(slices.Clip(s.Schedule.Shrunk), name)
	return derived, nil
}
