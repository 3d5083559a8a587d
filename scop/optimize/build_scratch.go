package optimize

import (
	"slices"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/schedule"
)

// An expanded scalar has an element for each iteration, which may be far more than the program's own data.
// Once its users share loops over blocks of those iterations, it needs only a block. So
//
//	for i, j: s[i][j] = 0;  for i, k, j: s[i][j] += …;  for i, j: … = s[i][j]
//
// gets the loops floor(i/240) and floor(j/256) around all three.

// blockSizes returns the sizes of a block for a scratch array, outermost dimension first. They are multiples of
// the usual register tiles, and large enough to repay packing operands once more for each block.
func (p *planner) blockSizes(dims int) []int {
	columns := 256
	if p.opts.Parallel || p.opts.ForceParallel {
		columns = 2048 // threads share a block, and meet after it
	}
	var sizes []int
	switch {
	case len(p.opts.TileSizes) > 0:
		sizes = slices.Repeat(p.opts.TileSizes[:1], dims)
	case dims == 1:
		sizes = []int{15 * columns}
	case dims == 2:
		sizes = []int{240, columns}
	default:
		sizes = append(slices.Repeat([]int{1}, dims-3), 24, 24, columns)
	}
	return sizes
}

// smallScratch is the bytes up to which a scratch array of fixed size is left whole.
const smallScratch = 256 << 10

// boundScratch puts loops over blocks around the users of each scratch array, where the dependences allow.
func (p *planner) boundScratch(tree *schedule.Tree) *schedule.Tree {
	for _, temp := range p.scop.Arrays {
		if temp.Kind != scop.Temp {
			continue
		}
		if bytes, fixed := p.scratchBytes(temp, tree).Constant(); fixed && bytes <= smallScratch {
			continue
		}
		sizes := p.blockSizes(temp.Counters())
		if temp.OwnDims > 0 {
			sizes = append(slices.Repeat([]int{1}, temp.Counters()-1), sweptRows) // each copy may be large
		}
		var open []block
		for dim, window := range p.scop.Windows(temp, tree)[:temp.Counters()] {
			if window.Size == 0 {
				open = append(open, block{temp.Loops - temp.Counters() + dim, sizes[dim]})
			}
		}
		// Blocks of the outer counters alone keep more of the source's order.
		for ; len(open) > 0; open = open[:len(open)-1] {
			users := p.companions(temp)
			root := p.blocked(tree.Root, users, func(stmts []*stmt) []schedule.Loop { return sourceBlocks(stmts, users[0], open) })
			if root != nil && allowed(p.graph.Check(p.budget, tree.WithRoot(root))) {
				tree = tree.WithRoot(root)
				break
			}
		}
	}
	return tree
}

// A block cuts the source's loop at some depth into pieces of a size.
type block struct{ depth, size int }

// companions returns the users of temp, and those of the scratch arrays that share a user and their loops with it.
func (p *planner) companions(temp *scop.Array) []*stmt {
	own, _ := p.scop.Users(temp)
	var all []*stmt
	for _, other := range p.scop.Arrays {
		if other.Kind != scop.Temp || other.Loops != temp.Loops {
			continue
		}
		stmts, names := p.scop.Users(other)
		if slices.ContainsFunc(stmts, func(s *scop.Stmt) bool { return slices.Contains(own, s) }) {
			for _, name := range names {
				all = append(all, p.stmts[name])
			}
		}
	}
	return all
}

// blocked returns n with loops over blocks around the smallest part that holds the given statements and that
// one thread runs. It returns nil if blocks has no loops for the statements of that part.
func (p *planner) blocked(n schedule.Node, stmts []*stmt, blocks func([]*stmt) []schedule.Loop) schedule.Node {
	inBlocks := func(part schedule.Node) schedule.Node {
		if loops := blocks(p.under(part)); loops != nil {
			return inside(loops, part)
		}
		return nil
	}
	holdsOne := func(child schedule.Node) bool {
		return slices.ContainsFunc(p.under(child), func(s *stmt) bool { return slices.Contains(stmts, s) })
	}
	switch n := n.(type) {
	case *schedule.Band:
		if slices.ContainsFunc(n.Loops, func(l schedule.Loop) bool { return !l.IsPlain() }) {
			break
		}
		if child := p.blocked(n.Child, stmts, blocks); child != nil {
			return inside(n.Loops, child)
		}
		return nil
	case *schedule.Sequence:
		first := slices.IndexFunc(n.Children, holdsOne)
		end := len(n.Children)
		for !holdsOne(n.Children[end-1]) {
			end--
		}
		var part schedule.Node
		if end == first+1 {
			part = p.blocked(n.Children[first], stmts, blocks)
		} else {
			part = inBlocks(schedule.InTurn(n.Children[first:end]...))
		}
		if part == nil {
			return nil
		}
		return schedule.InTurn(slices.Concat(n.Children[:first], []schedule.Node{part}, n.Children[end:])...)
	}
	return inBlocks(n)
}

// sourceBlocks returns loops over blocks of the source's loops around user, or nil if one of stmts is outside those.
func sourceBlocks(stmts []*stmt, user *stmt, blocks []block) []schedule.Loop {
	var loops []schedule.Loop
	for _, b := range blocks {
		counter := user.around[b.depth]
		if slices.ContainsFunc(stmts, func(s *stmt) bool { return counter[s] == nil }) {
			return nil
		}
		loops = append(loops, loop(stmts, counter, b.size))
	}
	return loops
}
