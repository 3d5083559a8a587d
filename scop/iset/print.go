package iset

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/facet/facet/internal/num"
)

type kind int

const (
	setKind kind = iota
	mapKind
	functionKind
)

// String returns s in isl's notation.
func (s Set) String() string { return format(setKind, s.r) }

// String returns m in isl's notation.
func (m Map) String() string { return format(mapKind, m.r) }

// String returns f in isl's notation.
func (f PwAff) String() string { return format(functionKind, f.r) }

// String returns u in isl's notation.
func (u UnionSet) String() string { return format(setKind, u.f...) }

// String returns u in isl's notation.
func (u UnionMap) String() string { return format(mapKind, u.f...) }

func format(k kind, relations ...relation) string {
	var params, entries []string
	for _, r := range relations {
		params = mergeParams(params, r.space.Params)
	}
	for _, r := range relations {
		entries = append(entries, formatEntries(k, r, params)...)
	}
	body := "{ " + strings.Join(entries, "; ") + " }"
	if len(params) == 0 {
		return body
	}
	names := make([]string, len(params))
	for i, name := range params {
		names[i] = quoteName(name)
	}
	return "[" + strings.Join(names, ", ") + "] -> " + body
}

// formatEntries writes each part as "tuples : condition", joining neighbours that have the same tuples.
func formatEntries(k kind, r relation, taken []string) []string {
	parts := r.parts
	if len(parts) == 0 {
		empty := basic{vars: r.space.vars()}
		if k == functionKind {
			empty.values = []num.Vec{num.Zeros(empty.width())}
		}
		head, _ := newPrinter(k, r.space, empty, taken).entry()
		return []string{strings.TrimSpace(head + " : false")}
	}
	var entries []string
	var head string
	var conditions []string
	flush := func() {
		switch {
		case slices.Contains(conditions, ""):
			entries = append(entries, cmp.Or(head, " : "))
		case len(conditions) == 1:
			entries = append(entries, head+" : "+conditions[0])
		default:
			entries = append(entries, head+" : ("+strings.Join(conditions, ") or (")+")")
		}
	}
	for i, c := range parts {
		next, condition := newPrinter(k, r.space, c, taken).entry()
		if i > 0 && next != head {
			flush()
			conditions = nil
		}
		head = next
		conditions = append(conditions, condition)
	}
	flush()
	return entries
}

func quoteName(name string) string {
	if isKeyword(name) || name == "" || identifierLength(name) != len(name) {
		return strconv.Quote(name)
	}
	return name
}

// A printer writes one conjunction.
type printer struct {
	kind     kind
	space    Space
	c        basic
	names    []string // of the columns; a div that is written in place has its floor
	declared []string // the locals that an "exists" introduces
}

// floorLengthLimit keeps nested floors from growing exponentially; longer ones get a name.
const floorLengthLimit = 200

func newPrinter(k kind, space Space, c basic, taken []string) *printer {
	c, _ = c.simplified()
	p := &printer{kind: k, space: space, c: c, names: []string{""}}
	fresh := func(prefix string, i int) string {
		name := prefix + strconv.Itoa(i)
		for slices.Contains(taken, name) {
			name += "'"
		}
		return name
	}
	for _, name := range space.Params {
		p.names = append(p.names, quoteName(name))
	}
	outPrefix := "i"
	if k == mapKind {
		outPrefix = "o"
	}
	for d := range space.In.Dims {
		p.names = append(p.names, fresh("i", d))
	}
	for d := range space.Out.Dims {
		p.names = append(p.names, fresh(outPrefix, d))
	}
	for i, l := range c.locals {
		name := fresh("e", i)
		if !isDiv(l) {
			p.declared = append(p.declared, name)
		} else if floor := "floor((" + p.sum(l.Num) + ")/" + l.Den.String() + ")"; k == functionKind ||
			len(floor) <= floorLengthLimit && len(p.declared) == 0 {
			name = floor
		} else {
			p.declared = append(p.declared, name+" = "+floor)
		}
		p.names = append(p.names, name)
	}
	return p
}

func (p *printer) entry() (head, condition string) {
	if p.kind == mapKind {
		head = p.tuple(p.space.In, 0) + " -> "
	}
	if p.kind == mapKind || p.space.Out != (Tuple{}) {
		head += p.tuple(p.space.Out, p.space.In.Dims)
	}
	if p.kind == functionKind {
		if head != "" {
			head += " -> "
		}
		head += "[(" + p.sum(p.c.values[0]) + ")]"
	}
	condition = strings.Join(p.constraints(), " and ")
	if len(p.declared) > 0 {
		condition = "exists (" + strings.Join(p.declared, ", ") + ": " + condition + ")"
	}
	return head, condition
}

// tuple writes a dimension that an equality fixes as its value, and drops that equality.
func (p *printer) tuple(t Tuple, first int) string {
	entries := make([]string, t.Dims)
	for d := range entries {
		column := p.space.column(first + d)
		entries[d] = p.names[column]
		i := slices.IndexFunc(p.c.eqs, func(r num.Vec) bool { return r.Last() == column && r.IsUnit(column) })
		if i >= 0 && p.kind != functionKind {
			entries[d] = p.sum(p.c.unit(column).Eliminated(p.c.eqs[i], column))
			p.c.eqs = slices.Delete(p.c.eqs, i, i+1)
		}
	}
	name := t.Name
	if name != "" {
		name = quoteName(name)
	}
	return name + "[" + strings.Join(entries, ", ") + "]"
}

// constraints writes each row as a bound on its last column.
func (p *printer) constraints() []string {
	var list []string
	for _, r := range slices.Backward(p.c.eqs) {
		term, bound, _ := p.isolate(r, false)
		list = append(list, term+" = "+bound)
	}
	rows := slices.Clone(p.c.ineqs)
	slices.SortStableFunc(rows, func(a, b num.Vec) int {
		return cmp.Or(a.Last()-b.Last(), b.Sign(b.Last())-a.Sign(a.Last()))
	})
	for i := 0; i < len(rows); i++ {
		column := rows[i].Last()
		term, bound, orEqual := p.isolate(rows[i], true)
		switch {
		case rows[i].Sign(column) < 0:
			list = append(list, term+" <"+orEqual+bound)
		case i+1 < len(rows) && rows[i+1].Last() == column && rows[i+1].At(column).Add(rows[i].At(column)).Is(0):
			i++
			_, upper, upperOrEqual := p.isolate(rows[i], true)
			list = append(list, bound+" <"+orEqual+term+" <"+upperOrEqual+upper)
		default:
			list = append(list, term+" >"+orEqual+bound)
		}
	}
	return list
}

// isolate splits r into its last term and the bound on it, which is strict if that saves a constant.
func (p *printer) isolate(r num.Vec, mayBeStrict bool) (term, bound, orEqual string) {
	column := max(r.Last(), 0)
	rest := r.With(column, num.Int{})
	orEqual = "= "
	if mayBeStrict && rest.At(0).Is(-1) {
		rest = rest.Plus(1)
		orEqual = " "
	}
	if r.Sign(column) > 0 {
		rest = rest.Neg()
	}
	return p.term(r.At(column).Abs(), column), p.sum(rest), orEqual
}

func (p *printer) term(coefficient num.Int, column int) string {
	name := p.names[column]
	switch {
	case column > 0 && coefficient.Is(1):
		return name
	case strings.HasPrefix(name, "floor("):
		return coefficient.String() + "*" + name
	}
	return coefficient.String() + name
}

func (p *printer) sum(r num.Vec) string {
	var text strings.Builder
	for column := range r.Last() + 1 {
		switch sign := r.Sign(column); {
		case sign == 0:
			continue
		case text.Len() > 0 && sign > 0:
			text.WriteString(" + ")
		case text.Len() > 0:
			text.WriteString(" - ")
		case sign < 0:
			text.WriteString("-")
		}
		text.WriteString(p.term(r.At(column).Abs(), column))
	}
	return cmp.Or(text.String(), "0")
}
