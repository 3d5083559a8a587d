package looptree

import (
	"math"
	"slices"
)

// Beyond is larger than any bound or counter while the parameters are within the tree's limit,
// and small enough that sums and differences of such values do not overflow.
const Beyond = 1 << 61

// A magnitude bounds a value by perParam*P + fixed, where P bounds the parameters.
type magnitude struct{ perParam, fixed float64 }

func (m magnitude) or(o magnitude) magnitude {
	return magnitude{max(m.perParam, o.perParam), max(m.fixed, o.fixed)}
}

type limiter struct {
	vars  map[int]magnitude
	limit float64
}

// paramLimit finds, by interval arithmetic, how large the parameters may be. Subscripts and values
// count only where they are divided or compared: sums and products are right modulo 2^64.
func paramLimit(t *Tree) int64 {
	l := &limiter{vars: map[int]magnitude{}, limit: Beyond / 4}
	for v := range t.Params {
		l.vars[v] = magnitude{perParam: 1}
	}
	l.nodes(t.Body)
	return int64(max(l.limit, 0))
}

func (l *limiter) nodes(nodes []Node) {
	Walk(nodes, func(n Node) {
		switch n := n.(type) {
		case *For:
			l.loop(n)
			if n.Lockstep != nil {
				l.span(n.Lockstep.Stretch)
				l.nodes(n.Lockstep.Body)
			}
		case *If:
			l.conds(n.When)
		case *Run:
			l.run(n)
		}
	})
}

func (l *limiter) loop(f *For) {
	m := l.span(f.Span).or(l.exact(f.Phase))
	for _, r := range f.Hull {
		l.conds(r.When)
		m = m.or(l.span(r.Span))
	}
	m.fixed += float64(f.Step)
	if f.Step > Beyond {
		l.limit = 0
	}
	for _, t := range f.Tiles {
		l.nodes(t.ByRows)
	}
	l.vars[f.Var] = m
	for _, t := range f.Tiles {
		for _, header := range append(slices.Clone(t.Inner), t.Row, t.Column) {
			if header != nil {
				l.loop(header)
			}
		}
		for _, side := range []*For{t.Row, t.Column} {
			if side != nil {
				l.vars[side.Var+FarCorner] = l.vars[side.Var]
			}
		}
		for _, r := range append(slices.Clone(t.Others), t.Stretch) {
			l.conds(r.When)
			l.span(r.Span)
		}
	}
}

func (l *limiter) run(r *Run) {
	check := func(p Piecewise) {
		for _, c := range p {
			l.conds(c.When)
			l.size(c.Expr)
		}
	}
	for _, subscripts := range r.Subscripts {
		for _, p := range subscripts {
			check(p)
		}
	}
	for _, p := range r.Values {
		check(p)
	}
}

func (l *limiter) span(s Span) (m magnitude) {
	for _, e := range slices.Concat(s.Lower, s.Upper) {
		m = m.or(l.exact(e))
	}
	return m
}

func (l *limiter) conds(conds []Cond) {
	for _, c := range conds {
		l.exact(c.Expr)
	}
}

// exact lowers the limit so that e does not overflow.
func (l *limiter) exact(e Expr) magnitude {
	m := l.size(e)
	l.limit = min(l.limit, (Beyond/2-m.fixed)/max(m.perParam, 1))
	return m
}

func (l *limiter) size(e Expr) magnitude {
	l.fit(e)
	m := magnitude{fixed: math.Abs(float64(e.Const()))}
	add := func(factor float64, o magnitude) {
		m.perParam += math.Abs(factor) * o.perParam
		m.fixed += math.Abs(factor) * o.fixed
	}
	for v, c := range e.Coefs() {
		add(float64(c), l.vars[v])
	}
	for _, f := range e.Floors {
		den := float64(f.Den.Clamped())
		dividend := l.exact(f.Num)
		dividend.fixed += den
		add(float64(f.Coef.Clamped())/den, dividend)
	}
	return m
}

// fit leaves no room for parameters unless the numbers of e, outside its floors, are machine words.
func (l *limiter) fit(e Expr) {
	isLarge := func(f Floor) bool { return f.Coef.Words() > 1 || f.Den.Words() > 1 }
	if !e.row.IsSmall() || slices.ContainsFunc(e.Floors, isLarge) {
		l.limit = 0
	}
}
