package optimize

import (
	"slices"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/schedule"
)

// passRows is the rows of a matrix that its passes take in turn. It is a multiple of the usual rows in flight.
const passRows = 24

// sharePasses puts a loop over blocks of rows around nests that each read a whole matrix once, as for y = A·x and z = Aᵀ·y.
// Each keeps its own plan, and only the first waits for memory.
func (p *planner) sharePasses(tree *schedule.Tree) *schedule.Tree {
	if p.usesThreads() { // they would meet after each block
		return tree
	}
	for _, array := range p.scop.Arrays {
		rows := p.passesOver(array, tree)
		if len(rows) < 2 {
			continue
		}
		users := p.usersOf(array)
		nests := p.nests(tree.Root, map[string]schedule.Node{})
		if !slices.ContainsFunc(users, func(s *stmt) bool { return nests[s.Name] != nests[users[0].Name] }) {
			continue
		}
		root := p.blocked(tree.Root, users, func(stmts []*stmt) []schedule.Loop {
			if slices.ContainsFunc(stmts, func(s *stmt) bool { return rows[s] == nil }) {
				return nil
			}
			return []schedule.Loop{loop(stmts, rows, passRows)}
		})
		if root != nil && allowed(p.graph.Check(p.budget, tree.WithRoot(root))) {
			return tree.WithRoot(root)
		}
	}
	return tree
}

// passesOver returns the row of a matrix at which each of its users is, or nil unless all go through it just once, row by row.
func (p *planner) passesOver(array *scop.Array, tree *schedule.Tree) axis {
	if array.Kind != scop.Memory || array.Dims != 2 || p.deepest != 2 {
		return nil
	}
	rows := axis{}
	for _, s := range p.usersOf(array) {
		sweeps := s.sweepsOf(array)
		loops, _ := tree.Shared(s.Name)
		if len(sweeps) != 1 || sweeps[0].Rank(s.units()...) != 2 || len(loops) < 2 || len(loops) > 2+len(loops[1].Registers) {
			return nil
		}
		if along, _ := loops[1].At[s.Name].Linear(p.scop.Params); along == nil || !slices.Equal(along[1:], sweeps[0].Column[1:]) {
			return nil
		}
		rows[s] = sweeps[0].Rows[0]
	}
	return rows
}
