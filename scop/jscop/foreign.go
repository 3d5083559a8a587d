package jscop

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
)

// A use is an access to an array, in a form that does not depend on who described it.
type use struct {
	kind  string
	array string
	// elements pairs instances with subscripts. An array whose rows have constant lengths is taken as flat.
	elements iset.Set
}

func newUse(kind string, relation iset.Map, sizes []string) use {
	out := relation.Out()
	if flat, ok := flatIndex(relation.Range().Space(), sizes); ok && len(sizes) == out.Dims {
		relation = relation.ApplyRange(iset.MapFromPwAffs(flat.Space(), "", flat))
	}
	return use{kind, out.Name, relation.Wrap().WithName("")}
}

// flatIndex returns the place of an element in its array, if all sizes but the first are numbers.
func flatIndex(space iset.Space, sizes []string) (iset.PwAff, bool) {
	index := iset.Constant(space, 0)
	for dim := range min(len(sizes), space.Out.Dims) {
		size, err := strconv.ParseInt(sizes[dim], 10, 64)
		if err != nil && dim > 0 {
			return index, false
		}
		index = index.Scale(size).Add(iset.Var(space, dim))
	}
	return index, true
}

const foreignAdvice = `accesses cannot be imported; to import the schedule alone, remove every "accesses" from the file`

// checkForeignAccesses makes sure that the accesses in one of Polly's files are those of the program, for
// some matching of its parameters and arrays with those of s. Scalars are left out: each tool has its own.
func checkForeignAccesses(b *iset.Budget, s *scop.Scop, arrays []array, entries []*entry) error {
	if !slices.ContainsFunc(entries, func(e *entry) bool { return len(e.Accesses) > 0 }) {
		return nil
	}
	given := make([][]use, len(entries))
	var unknown []string
	for i, e := range entries {
		var err error
		if given[i], err = e.foreignUses(arrays); err != nil {
			return e.explain(err)
		}
		for _, u := range given[i] {
			unknown = addUnknown(unknown, s, u.elements.UsedParams())
		}
	}
	for _, a := range arrays {
		if !slices.ContainsFunc(slices.Concat(given...), func(u use) bool { return u.array == a.Name }) {
			return fmt.Errorf("nothing accesses %s: %s", a.Name, foreignAdvice)
		}
	}
	difference := fmt.Sprintf("the accesses use the parameters %v, but the SCoP has %v", unknown, s.Params)
	for r := range renamings(s, unknown) {
		var err error
		if difference, err = firstDifference(b, entries, given, r); err != nil || difference == "" {
			return err
		}
	}
	return fmt.Errorf("%s: %s", difference, foreignAdvice)
}

// foreignUses reads the statement's accesses to arrays.
func (e *entry) foreignUses(arrays []array) ([]use, error) {
	var uses []use
	for i, a := range e.Accesses {
		relation, err := iset.ParseMap(a.Relation)
		if err != nil {
			return nil, fmt.Errorf("access %d: %w", i, err)
		}
		if relation.In().Dims != e.stmt.Domain.Dims() {
			return nil, fmt.Errorf("access %d is for %d loops, but %s is in %d", i, relation.In().Dims, e.stmt.Name, e.stmt.Domain.Dims())
		}
		if relation.Out().Dims == 0 {
			continue
		}
		var sizes []string
		if at := slices.IndexFunc(arrays, func(a array) bool { return a.Name == relation.Out().Name }); at >= 0 {
			sizes = arrays[at].Sizes
		}
		uses = append(uses, newUse(a.Kind, relation.WithInName(e.stmt.Name).IntersectDomain(e.stmt.Domain), sizes))
	}
	return uses, nil
}

func ownUses(stmt *scop.Stmt) []use {
	var uses []use
	for _, a := range stmt.Accesses {
		if a.Array.Dims > 0 {
			uses = append(uses, newUse(kindName(a), a.Relation.IntersectDomain(stmt.Domain), sizes(a.Array)))
		}
	}
	return uses
}

// firstDifference describes an access that only the file or only the program makes, or returns "".
func firstDifference(b *iset.Budget, entries []*entry, given [][]use, r renaming) (string, error) {
	// standsFor lists the program's arrays that each of the file's may still be.
	standsFor := map[string][]string{}
	for i, e := range entries {
		own := ownUses(e.stmt)
		matched := make([]bool, len(own))
		for _, theirs := range given[i] {
			if err := b.Spend(stepsPerParam * (1 + len(r.from))); err != nil {
				return "", err
			}
			elements := r.apply(theirs.elements)
			possible, narrowed := standsFor[theirs.array]
			var arrays []string
			for j, ours := range own {
				if ours.kind != theirs.kind || ours.elements.Dims() != elements.Dims() || narrowed && !slices.Contains(possible, ours.array) {
					continue
				}
				same, err := ours.elements.IsEqual(b, elements)
				if err != nil {
					return "", err
				}
				if same {
					matched[j] = true
					arrays = append(arrays, ours.array)
				}
			}
			if len(arrays) == 0 {
				return fmt.Sprintf("statement %s: its %s of %s is not one of the program's", e.Name, theirs.kind, theirs.array), nil
			}
			standsFor[theirs.array] = arrays
		}
		if j := slices.Index(matched, false); j >= 0 {
			return fmt.Sprintf("statement %s: it lacks the program's %s of %s", e.Name, own[j].kind, own[j].array), nil
		}
	}
	return "", nil
}
