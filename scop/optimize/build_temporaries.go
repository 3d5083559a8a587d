package optimize

import (
	"errors"
	"slices"

	"github.com/facet/facet/internal/bail"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/optimize/internal/formula"
	"github.com/facet/facet/scop/schedule"
)

// A temporary of the program's that is not forwarded can still shrink, once its producers and consumers take turns. Each
// keeps its own plan, inside loops over blocks of the temporary's subscripts. So a product, a bias and a blur
//
//	for i, j, k: p[i][j] += …;  for i, j: q[i][j] = p[i][j] + …;  for i, j: … = q[i][j] + q[i + 2][j]
//
// get the loop floor(i/240), floor(i/240) and floor((i + 2)/240), and the first two also floor(j/256). Then p is a tile,
// and q a window that rolls.

// largeTemporaries lists the Local arrays that pass values between statements, and may not fit the caches.
func (p *planner) largeTemporaries() (arrays []*scop.Array) {
	for _, array := range p.scop.Arrays {
		if users, _ := p.scop.Users(array); !array.Local || p.opts.NoScratch || len(users) < 2 {
			continue
		}
		if bytes, fixed := p.arrayBytes(array).Constant(); !fixed || bytes > smallScratch || len(p.opts.TileSizes) > 0 {
			arrays = append(arrays, array)
		}
	}
	return arrays
}

// maySpareMemory reports whether a plan may gain by doing without a temporary, however the loops run.
func (p *planner) maySpareMemory() bool {
	// The parts of a cut statement, too, are not what the source runs.
	return len(p.scop.Schedule.Forwarded)+len(p.scop.Schedule.Cuts) > 0 || len(p.largeTemporaries()) > 0
}

// arrayBytes returns how much of an array its largest user covers.
func (p *planner) arrayBytes(array *scop.Array) *formula.Expr {
	bytes := formula.Zero
	for _, s := range p.ordered {
		for _, a := range s.sweepsOf(array) {
			if a.Writes() && !s.isBorder {
				bytes = bytes.Max(s.footprint(a, s.units()))
			}
		}
	}
	return bytes
}

// fuseInBlocks puts loops over blocks around the users of temporaries, where the dependences allow. It returns the tree,
// and the temporaries that then have a window.
func (p *planner) fuseInBlocks(tree *schedule.Tree) (_ *schedule.Tree, shrinking []*scop.Array) {
	temporaries := p.largeTemporaries()
	for _, array := range temporaries {
		model, err := p.scop.Shrink(p.budget, array.Name)
		if errors.Is(err, scop.ErrNotTemporary) {
			continue
		}
		temp := bail.Must(model, err).Arrays[slices.Index(p.scop.Arrays, array)]
		for dim := range array.Dims {
			// One loop around a whole pipeline serves all its temporaries.
			for _, users := range [][]*stmt{p.pipelineOf(array, temporaries), p.usersOf(array)} {
				if model.Windows(temp, tree)[dim].Size > 0 {
					break
				}
				root := p.blocked(tree.Root, users, func(stmts []*stmt) []schedule.Loop { return p.blocksOf(stmts, array, dim) })
				if root == nil {
					continue
				}
				if fused := tree.WithRoot(root); model.Windows(temp, fused)[dim].Size > 0 && allowed(p.graph.Check(p.budget, fused)) {
					tree = fused
				}
			}
		}
		shrinking = append(shrinking, array)
	}
	return p.sharePasses(p.fuseStreams(tree)), shrinking
}

// fuseStreams puts a loop over blocks around single loops in a row, of which one reads what another writes. Each vector
// loop has one statement, so without that a long array would go to memory and back between any two.
func (p *planner) fuseStreams(tree *schedule.Tree) *schedule.Tree {
	_, wereApart := p.scop.Schedule.Root.(*schedule.Sequence)
	_, areApart := tree.Root.(*schedule.Sequence)
	if !wereApart || !areApart || p.scop.Depth > 1 {
		return tree
	}
	for _, array := range p.scop.Arrays {
		users := p.usersOf(array)
		if array.Kind != scop.Memory || array.Dims != 1 || len(users) < 2 || !isWrittenBy(users, array) {
			continue
		}
		if bytes, fixed := p.arrayBytes(array).Constant(); fixed && bytes <= smallScratch {
			continue
		}
		for _, stmts := range [][]*stmt{p.ordered, users} {
			root := p.blocked(tree.Root, stmts, func(stmts []*stmt) []schedule.Loop { return p.blocksOf(stmts, array, 0) })
			if root != nil && allowed(p.graph.Check(p.budget, tree.WithRoot(root))) {
				return tree.WithRoot(root)
			}
		}
	}
	return tree
}

// shrink returns the model and the tree in which those of the candidates that have a window are scratch memory.
func (p *planner) shrink(tree *schedule.Tree, candidates []*scop.Array) (*scop.Scop, *schedule.Tree) {
	s := p.scop
	for _, array := range candidates {
		model := bail.Must(s.Shrink(p.budget, array.Name))
		windows := model.Windows(model.Arrays[slices.Index(s.Arrays, array)], tree)
		if slices.ContainsFunc(windows, func(w scop.Window) bool { return w.Size > 0 }) {
			s = model
		}
	}
	tree = tree.WithRoot(tree.Root)
	tree.Shrunk = s.Schedule.Shrunk
	return s, tree
}

func (p *planner) usersOf(array *scop.Array) []*stmt {
	return slices.DeleteFunc(slices.Clone(p.ordered), func(s *stmt) bool { return len(s.AccessesTo(array)) == 0 })
}

// pipelineOf returns the users of an array, and of all the temporaries that are linked to it by their users.
func (p *planner) pipelineOf(array *scop.Array, temporaries []*scop.Array) []*stmt {
	stmts := p.usersOf(array)
	for i := 0; i < len(stmts); i++ {
		for _, a := range stmts[i].Accesses {
			if slices.Contains(temporaries, a.Array) {
				stmts = append(stmts, slices.DeleteFunc(p.usersOf(a.Array), func(s *stmt) bool { return slices.Contains(stmts, s) })...)
			}
		}
	}
	return stmts
}

// A pace says that the elements of an array with the subscript x in some dimension are made when a counter is x + delay.
type pace struct {
	dim   int
	delay int64
}

// blocksOf returns a loop in which some statements keep pace with one dimension of an array, or nil. Each statement
// takes its counter from an array whose pace is known, and then sets the pace of its other arrays.
func (p *planner) blocksOf(stmts []*stmt, array *scop.Array, dim int) []schedule.Loop {
	paces := map[*scop.Array]pace{array: {dim: dim}}
	counters := axis{}
	stmts = slices.SortedFunc(slices.Values(stmts), func(a, b *stmt) int { return slices.Index(p.ordered, a) - slices.Index(p.ordered, b) })
	for len(counters) < len(stmts) {
		next := slices.IndexFunc(stmts, func(s *stmt) bool { return counters[s] == nil && p.counterFor(s, paces) != nil })
		if next < 0 {
			return nil
		}
		s := stmts[next]
		counters[s] = p.counterFor(s, paces)
		own := map[*scop.Array]pace{}
		for _, a := range s.Accesses {
			if _, known := paces[a.Array]; known || a.Approximate || !isWrittenBy(stmts, a.Array) {
				continue
			}
			for k, subscript := range a.Subscripts {
				_, ahead, ok := p.scop.Spread(s.Stmt, subscript.Sub(iset.Linear(s.space, counters[s])))
				if earlier, seen := own[a.Array]; ok && (!seen || earlier.dim == k && -ahead < earlier.delay) {
					own[a.Array] = pace{k, -ahead}
				}
			}
		}
		for other, pace := range own {
			paces[other] = pace
		}
	}
	return []schedule.Loop{loop(stmts, counters, p.fusedSizes(stmts, array)[dim])}
}

func isWrittenBy(stmts []*stmt, array *scop.Array) bool {
	return slices.ContainsFunc(stmts, func(s *stmt) bool {
		return slices.ContainsFunc(s.AccessesTo(array), func(a *scop.Access) bool { return a.Kind != scop.Read })
	})
}

// counterFor returns the earliest counter at which s finds all its elements made, or nil if it touches no array of a
// known pace or cannot keep up with one.
func (p *planner) counterFor(s *stmt, paces map[*scop.Array]pace) []int64 {
	var row []int64
	var delays []int64
	for _, a := range s.Accesses {
		pace, known := paces[a.Array]
		if !known || a.Approximate {
			continue
		}
		subscript := a.Subscripts[pace.dim]
		if row == nil {
			form := splitter{p.budget, p.scop.Params, func() *planner { return p }}.mainForm(subscript, s.Stmt)
			if len(form.Where.Divs) > 0 {
				return nil
			}
			row = slices.Clone(form.Row)
		}
		_, ahead, ok := p.scop.Spread(s.Stmt, subscript.Sub(iset.Linear(s.space, row)))
		if !ok {
			return nil
		}
		delays = append(delays, ahead+pace.delay)
	}
	if row != nil {
		row[0] += slices.Max(delays)
	}
	return row
}

// fusedSizes returns the sizes of a block of a temporary. Statements that only stream through it take small blocks, which
// stay in the caches. Those that have further loops need large ones, to reuse their other operands.
func (p *planner) fusedSizes(stmts []*stmt, array *scop.Array) []int {
	threaded := p.opts.Parallel || p.opts.ForceParallel
	isDeeper := func(s *stmt) bool { return s.rank > array.Dims }
	switch {
	case len(p.opts.TileSizes) > 0, slices.ContainsFunc(stmts, isDeeper):
		return p.blockSizes(array.Dims)
	case threaded: // they share a block, and meet after it
		return append(slices.Repeat([]int{240}, array.Dims-1), 1<<18)
	case array.Dims == 1:
		return []int{2048}
	}
	return append(slices.Repeat([]int{1}, array.Dims-2), maxRowsInFlight, 4096)
}

// savedCycles returns what the temporaries that a tree shrinks no longer cost: a plan was priced with each going out to
// memory and coming back. Only vectors are quick enough to wait for that.
func (p *planner) savedCycles(tree *schedule.Tree) *formula.Expr {
	saved := formula.Zero
	for _, array := range p.scop.Arrays {
		isScalar := func(s *stmt) bool {
			loops, _ := tree.Shared(s.Name)
			return !s.isBorder && p.describeLoops(s, loops)&vectorized == 0
		}
		if !slices.Contains(tree.Shrunk, array.Name) || slices.ContainsFunc(p.usersOf(array), isScalar) {
			continue
		}
		bytes := p.arrayBytes(array)
		perByte := p.byteCycles(bytes.Scale(2)).Add(-p.core.L2Byte).AtLeast(0)
		saved = saved.Plus(bytes.Times(perByte).Scale(1 + writtenBack))
	}
	return saved
}

// withShrinking corrects the cost of a plan for the temporaries that its tree shrinks.
func (p *planner) withShrinking(c cost, tree *schedule.Tree) cost {
	if len(tree.Shrunk) == 0 {
		return c
	}
	allocation := compilerOf(p.opts.Target).allocation
	open := c.open.Minus(p.savedCycles(tree)).Max(c.open.Scale(0.5)).Add(allocation)
	if c.open == c.shut {
		return always(open)
	}
	return cost{open, c.shut.Add(allocation)}
}
