package iset

import (
	"fmt"
	"slices"

	"github.com/facet/facet/internal/num"
)

// A Conjunction is a list of constraints as rows of coefficients. The columns are
// the constant, the parameters, the inputs, the outputs and Divs, and every row has
// them all. Rows of Eqs are zero and rows of Ineqs are not negative; the bounds
// that follow from a div's definition are not listed.
type Conjunction struct {
	Divs       []Div
	Eqs, Ineqs [][]int64
}

// A Div is floor(Num / Den), where Num uses only earlier columns. With Den zero it
// is an existential: any integer that satisfies the constraints.
type Div struct {
	Num []int64
	Den int64
}

// A Form is one piece of a PwAff: its value Row has the columns of Where.
type Form struct {
	Where Conjunction
	Row   []int64
}

// inOrder gives r the parameters asked for.
func (r relation) inOrder(params []string) (relation, error) {
	if slices.Equal(params, r.space.Params) {
		return r, nil
	}
	for i, name := range r.space.Params {
		if !slices.Contains(params, name) && r.uses(1+i) {
			return r, fmt.Errorf("parameter %s is used but is not among %v", name, params)
		}
	}
	return r.at(Space{params, r.space.In, r.space.Out}, 0), nil
}

// exportForms copies the parts of r into rows. Row is nil if r is not a function.
func (r relation) exportForms(params []string) ([]Form, error) {
	r, err := r.inOrder(params)
	if err != nil {
		return nil, err
	}
	forms := make([]Form, len(r.parts))
	for i, c := range r.parts {
		storage := make([]int64, 0, c.size()*c.width())
		export := func(rows ...num.Vec) [][]int64 {
			list := make([][]int64, len(rows))
			for k, row := range rows {
				if !row.IsSmall() {
					err = ErrOverflow
				}
				storage = append(storage, row.Clamped()...)
				list[k] = slices.Clip(storage[len(storage)-row.Len():])
			}
			return list
		}
		where := Conjunction{Eqs: export(c.eqs...), Ineqs: export(c.ineqs...)}
		for _, l := range c.locals {
			den, fits := l.Den.Int64()
			if !fits {
				err = ErrOverflow
			}
			where.Divs = append(where.Divs, Div{export(l.Num.Resized(c.width()))[0], den})
		}
		forms[i].Where = where
		if len(c.values) > 0 {
			forms[i].Row = export(c.values[0])[0]
		}
	}
	if err != nil {
		return nil, err
	}
	return forms, nil
}

func (r relation) export(params []string) ([]Conjunction, error) {
	forms, err := r.exportForms(params)
	var list []Conjunction
	for _, form := range forms {
		list = append(list, form.Where)
	}
	return list, err
}

// Conjunctions returns s as disjoint, non-empty conjunctions without existentials.
// params orders the parameters, and must have all that s uses.
func (s Set) Conjunctions(b *Budget, params []string) ([]Conjunction, error) {
	r, err := solve(b, s.r, (*solver).disjoint)
	if err != nil {
		return nil, err
	}
	return r.export(params)
}

// RawConjunctions is Conjunctions without its work: it returns the points of s as they are
// written, so the conjunctions may overlap, be empty and have existentials.
func (s Set) RawConjunctions(params []string) ([]Conjunction, error) { return s.r.export(params) }

// RawConjunctions is [Set.RawConjunctions] for maps.
func (m Map) RawConjunctions(params []string) ([]Conjunction, error) { return m.r.export(params) }

// Forms returns the pieces of f, which are disjoint, not empty and without existentials.
func (f PwAff) Forms(b *Budget, params []string) ([]Form, error) {
	r, err := solve(b, f.r, (*solver).disjoint)
	if err != nil {
		return nil, err
	}
	return r.exportForms(params)
}

// Linear returns the constant and the coefficients of params and of the dimensions,
// if all pieces of f are that one affine function. The domain of f is ignored.
func (f PwAff) Linear(params []string) ([]int64, bool) {
	if len(f.r.parts) == 0 {
		return nil, false
	}
	width := 1 + f.r.space.vars()
	row := f.r.parts[0].values[0].Resized(width)
	for i, c := range f.r.parts {
		if c.values[0].Last() >= width || i > 0 && !c.values[0].Resized(width).Equal(row) {
			return nil, false
		}
	}
	r, err := affine(f.r.space, row).r.inOrder(params)
	if err != nil || !row.IsSmall() {
		return nil, false
	}
	return r.parts[0].values[0].Clamped(), true
}

// importForm copies rows, which may lack their last columns.
func importForm(space Space, form Form) basic {
	c := basic{vars: space.vars(), locals: make([]local, len(form.Where.Divs))}
	row := func(words []int64, width int) num.Vec {
		v := num.View(words)
		if v.Last() >= width {
			panic("iset: a row uses a column that it may not")
		}
		return v.Resized(c.width())
	}
	for i, d := range form.Where.Divs {
		if d.Den < 0 {
			panic("iset: the divisor must be positive")
		}
		if d.Den > 0 {
			c.locals[i] = local{Num: row(d.Num, c.localColumn(i)), Den: num.Of(d.Den)}
		}
	}
	for _, words := range form.Where.Eqs {
		c.eqs = append(c.eqs, row(words, c.width()))
	}
	for _, words := range form.Where.Ineqs {
		c.ineqs = append(c.ineqs, row(words, c.width()))
	}
	c = c.hidden(0)
	if form.Row != nil {
		c.values = []num.Vec{row(form.Row, c.width())}
		if c.usesExistential(c.values[0], -1) {
			panic("iset: a value uses an existential")
		}
	}
	return c
}

// MapFromConjunctions returns the union of the conjunctions.
func MapFromConjunctions(space Space, conjunctions ...Conjunction) Map {
	r := relation{space: space}
	for _, c := range conjunctions {
		r.parts = appendSimplified(r.parts, importForm(space, Form{Where: c}))
	}
	return Map{r}
}

// FromConjunctions returns the union of the conjunctions.
func FromConjunctions(space Space, conjunctions ...Conjunction) Set {
	return Set(MapFromConjunctions(space.ofSet(), conjunctions...))
}

// FromForms returns the function with the given pieces, which must agree where they overlap.
func FromForms(space Space, forms ...Form) PwAff {
	r := relation{space: space.ofSet()}
	for _, form := range forms {
		if form.Row == nil {
			form.Row = []int64{0}
		}
		r.parts = appendSimplified(r.parts, importForm(r.space, form))
	}
	return PwAff{r}
}
