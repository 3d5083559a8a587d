package pluto

import "github.com/facet/facet/internal/num"

// A rowSet holds copies of distinct rows. The zero value is empty.
type rowSet struct {
	rows   []num.Vec // in the order in which they came
	byHash map[int64]int
}

// add returns the set's copy of r.
func (s *rowSet) add(r num.Vec) (_ num.Vec, isNew bool) {
	if s.byHash == nil {
		s.byHash = map[int64]int{}
	}
	// A row whose hash is taken by another goes under the next.
	for hash := r.Hash(0); ; hash++ {
		i, taken := s.byHash[hash]
		if !taken {
			s.byHash[hash] = len(s.rows)
			s.rows = append(s.rows, r.Clone())
			return s.rows[len(s.rows)-1], true
		}
		if s.rows[i].Equal(r) {
			return s.rows[i], false
		}
	}
}
