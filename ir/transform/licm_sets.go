package transform

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/ir/analysis/effects"
)

// aliasSets partitions the accesses of a loop so that those of different sets never overlap.
type aliasSets struct {
	index  map[*ir.Instr]int
	parent []int  // a union-find forest
	writes []bool // for a root: whether its set writes
}

// newAliasSets compares all pairs, so it makes a single set of more than the default cap.
func newAliasSets(accesses []*ir.Instr, aa *alias.Analysis) *aliasSets {
	s := &aliasSets{index: map[*ir.Instr]int{}}
	for _, in := range accesses {
		if in.Block() == nil {
			continue // sunk
		}
		i := len(s.parent)
		s.index[in], s.parent, s.writes = i, append(s.parent, i), append(s.writes, effects.Of(in).Writes())
		if len(accesses) > defaultAccesses {
			s.join(0, i)
			continue
		}
		for _, other := range accesses {
			if j, seen := s.index[other]; seen && s.find(i) != s.find(j) && mayOverlap(aa, in, other) {
				s.join(j, i)
			}
		}
	}
	return s
}

func mayOverlap(aa *alias.Analysis, x, y *ir.Instr) bool {
	if x.Addr() == nil {
		x, y = y, x
	}
	return x.Addr() == nil || aa.ModRef(y, aa.LocationOf(x)) != effects.None
}

func (s *aliasSets) find(i int) int {
	for s.parent[i] != i {
		s.parent[i] = s.parent[s.parent[i]]
		i = s.parent[i]
	}
	return i
}

func (s *aliasSets) join(i, j int) {
	i, j = s.find(i), s.find(j)
	s.parent[j], s.writes[i] = i, s.writes[i] || s.writes[j]
}

// written reports whether the set of an access holds a write.
func (s *aliasSets) written(in *ir.Instr) bool { return s.writes[s.find(s.index[in])] }
