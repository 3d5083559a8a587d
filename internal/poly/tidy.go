package poly

import (
	"math/bits"
	"slices"

	"github.com/facet/facet/internal/num"
)

// Tidy returns the same integer points with every row divided by the common
// factor of its coefficients, only the tightest of parallel inequalities, and
// opposite inequalities that meet as an equality. It reports false if it met a
// contradiction. The result's slices are fresh.
func (p Polyhedron) Tidy() (Polyhedron, bool) {
	q := Polyhedron{Vars: p.Vars, Eqs: make([]num.Vec, 0, len(p.Eqs)), Ineqs: make([]num.Vec, 0, len(p.Ineqs))}
	for _, r := range p.Eqs {
		switch g := r.GCD(1); {
		case g.Is(1):
			q.Eqs = append(q.Eqs, r)
		case g.Is(0) && !r.Has(0):
		case g.Is(0) || !r.At(0).Mod(g).Is(0):
			return q, false
		default:
			q.Eqs = append(q.Eqs, r.Divided(g))
		}
	}
	var tableStorage [64]int32
	var hashStorage [32]int64
	table, hashes := directionTable(tableStorage[:]), hashStorage[:0]
	if len(p.Ineqs) > len(hashStorage) {
		table = make(directionTable, 2<<bits.Len(uint(len(p.Ineqs))))
	}
	for _, r := range p.Ineqs {
		if g := r.GCD(1); g.Is(0) {
			if r.Sign(0) < 0 {
				return q, false
			}
			continue
		} else if !g.Is(1) {
			r = r.Divided(g)
		}
		h := num.Hash(r.Clamped()[1:])
		if slot := table.find(q.Ineqs, r, 1, h); table[slot] == 0 {
			q.Ineqs, hashes = append(q.Ineqs, r), append(hashes, h)
			table[slot] = int32(len(q.Ineqs))
		} else if parallel := &q.Ineqs[table[slot]-1]; r.At(0).Cmp(parallel.At(0)) < 0 {
			*parallel = r
		}
	}
	var met []int
	for i, r := range q.Ineqs {
		j := int(table[table.find(q.Ineqs, r, -1, hashes[i])]) - 1
		if j < 0 || j > i {
			continue
		}
		switch r.At(0).Add(q.Ineqs[j].At(0)).Sign() {
		case -1:
			return q, false
		case 0:
			q.Eqs, met = append(q.Eqs, q.Ineqs[j]), append(met, i, j)
		}
	}
	if met != nil {
		for _, i := range met {
			q.Ineqs[i] = num.Vec{}
		}
		q.Ineqs = slices.DeleteFunc(q.Ineqs, func(r num.Vec) bool { return r.Len() == 0 })
	}
	return q, true
}

// A directionTable is an open hash table of rows by their coefficients. It holds
// each row's index plus one, and its length is a power of two.
type directionTable []int32

// find returns the slot for the direction of sign·r, where hash is that of r.
func (t directionTable) find(rows []num.Vec, r num.Vec, sign, hash int64) int {
	slot := int(uint64(sign*hash)*0x9E3779B97F4A7C15>>32) & (len(t) - 1)
	for t[slot] != 0 && !rows[t[slot]-1].Matches(r, 1, sign) {
		slot = (slot + 1) & (len(t) - 1)
	}
	return slot
}
