package deps

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/internal/budget"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/internal/motion"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
	"github.com/facet/facet/scop/simd"
)

// ErrRegisterTile is wrapped by the error for a register tile that might change a result.
var ErrRegisterTile = errors.New("the register tile is not legal")

// checkRegisterTiles checks every tile of a valid tree.
func (s *Set) checkRegisterTiles(b *iset.Budget, tree *schedule.Tree, reorderReductions bool) error {
	for _, stmt := range s.scop.Stmts {
		around, _ := tree.Shared(stmt.Name)
		for depth, loop := range around {
			for _, tile := range loop.Registers {
				if tile.Stmt != stmt.Name {
					continue
				}
				if err := s.CheckRegisterTile(b, around, depth, tile); err != nil {
					return err
				}
			}
			i := slices.IndexFunc(loop.Registers, schedule.RegisterTile.HasRowsInLanes)
			if i >= 0 && loop.Registers[i].Stmt == stmt.Name {
				if err := s.checkEdges(b, tree, stmt.Name, depth, reorderReductions); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// checkEdges proves that the loop of a tile with rows in lanes may also run row by row, as it does outside the tile's stretch.
// Where both orders keep a dependence, any mixture of them does.
func (s *Set) checkEdges(b *iset.Budget, tree *schedule.Tree, stmt string, depth int, reorderReductions bool) error {
	var edits []schedule.Edit
	around, _ := tree.Shared(stmt)
	for _, tile := range around[depth].Registers {
		edits = append(edits, schedule.DropRegisters(tile.Stmt))
	}
	byRows, err := tree.Apply(append(edits, schedule.Interchange(stmt, depth, depth+1))...)
	if err == nil {
		err = s.checkOrder(b, byRows, reorderReductions)
	}
	if err != nil && !budget.IsLimit(err) {
		return fmt.Errorf("%w: the rows of %s cannot run one after another: %w", ErrRegisterTile, stmt, err)
	}
	return err
}

// CheckRegisterTile proves what [schedule.RegisterTile] asks of a well-formed tile, given all the loops
// around its statement and the depth of its own. The order of those loops is for Check to judge.
//
// Only linear loops are taken to keep instances apart. Leaving out those over tiles can only make the
// proof fail.
func (s *Set) CheckRegisterTile(b *iset.Budget, around []schedule.Loop, depth int, tile schedule.RegisterTile) (err error) {
	if !tile.Hold {
		return nil // it only unrolls, in the loops' own order
	}
	p := &tileProof{Set: s, RegisterTile: tile, budget: b, stmt: s.scop.Stmt(tile.Stmt), around: around, depth: depth}
	if p.accesses, err = motion.Of(b, s.scop.Params, p.stmt); err != nil {
		return err
	}
	for _, loop := range around {
		row, isLinear := loop.At[tile.Stmt].Linear(s.scop.Params)
		if isLinear {
			row = row[1+len(s.scop.Params):]
		}
		p.slopes = append(p.slopes, row)
	}
	if err := p.checkHold(); err != nil || tile.Pack == nil {
		return err
	}
	return p.checkPack()
}

type tileProof struct {
	*Set
	schedule.RegisterTile
	budget   *iset.Budget
	stmt     *scop.Stmt
	accesses motion.Accesses
	around   []schedule.Loop
	slopes   [][]int64 // of each loop, over the iterators; nil if it is not linear
	depth    int
}

func (p *tileProof) refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s %s", ErrRegisterTile, p.stmt.Name, fmt.Sprintf(format, args...))
}

// direction returns the step along the loop at a depth, or nil.
func (p *tileProof) direction(depth int) motion.Direction {
	var others [][]int64
	for i, row := range p.slopes {
		if i != depth && row != nil {
			others = append(others, row)
		}
	}
	if p.slopes[depth] == nil {
		return nil
	}
	return motion.Along(p.slopes[depth], others)
}

func (p *tileProof) checkHold() error {
	if len(p.accesses) != len(p.stmt.Accesses) {
		return p.refuse("makes a call that touches memory")
	}
	var steps []motion.Direction // along the tile's loop, those inside it, and the sides
	for depth := p.depth; depth < len(p.around); depth++ {
		d := p.direction(depth)
		if d == nil || depth == p.depth && d.Step(p.slopes[depth]) != 1 {
			return p.refuse("does not take even steps along loop %d", depth)
		}
		steps = append(steps, d)
	}
	firstSide := len(steps) - p.Sides()
	for i, d := range steps[:firstSide] {
		if !p.accesses.Accumulate(d) {
			return p.refuse("does not keep updating the same elements along loop %d", p.depth+i)
		}
	}
	if column := steps[len(steps)-1]; p.Lanes > 1 && !simd.Fits(p.stmt, p.accesses.Varying(p.stmt, column)) {
		return p.refuse("cannot run in vectors")
	}
	for _, w := range p.accesses {
		if !w.Writes() {
			continue
		}
		name := w.Array().Name
		if w.Rank(steps[firstSide:]...) != p.Sides() || w.Type != w.Array().Elem {
			return p.refuse("does not write a whole element of %s of its own at each place of the rectangle", name)
		}
		// The tile loads the element before it knows of any guard.
		if !p.accesses.Any(func(a *motion.Access) bool { return a.Guard == nil && a.SameElement(w) }) {
			return p.refuse("touches its element of %s only under a condition", name)
		}
		for _, a := range p.accesses {
			if a.Array() != w.Array() || a.SameElement(w) {
				continue
			}
			if apart, err := p.staysApart(w, a, steps[0]); err != nil || !apart {
				return cmp.Or(err, p.refuse("may touch a held element of %s under other subscripts", name))
			}
		}
	}
	return nil
}

// staysApart reports whether two accesses never touch one element in one run of the tile.
//
// A run is a box within the domain. So with two instances x and y it also holds the two that they make by
// trading their places along the tile's loop, whose step is given. In a triangular solve, x writes c[i][j]
// and y reads c[k][j] with k = i; trading gives x the place k = i, which the domain k < i rules out.
func (p *tileProof) staysApart(w, a *motion.Access, step motion.Direction) (bool, error) {
	dims := p.stmt.Domain.Dims()
	pair := iset.SetSpace(p.scop.Params, "", 2*dims)
	x := make([]iset.PwAff, dims)
	y := make([]iset.PwAff, dims)
	for i := range dims {
		x[i] = iset.Var(pair, i)
		y[i] = iset.Var(pair, dims+i)
	}
	distance := func(depth int) iset.PwAff {
		counter := p.around[depth].At[p.stmt.Name]
		return counter.Pullback(pair, y).Sub(counter.Pullback(pair, x))
	}
	gap := distance(p.depth)
	tradedX := make([]iset.PwAff, dims)
	tradedY := make([]iset.PwAff, dims)
	for i := range dims {
		tradedX[i] = x[i].Add(gap.Scale(step[i]))
		tradedY[i] = y[i].Sub(gap.Scale(step[i]))
	}
	meet := w.Access.Relation.ApplyRange(a.Access.Relation.Reverse()).Wrap().WithName("")
	for _, instance := range [][]iset.PwAff{x, y, tradedX, tradedY} {
		meet = meet.Intersect(p.stmt.Domain.Pullback(pair, instance))
	}
	for depth, row := range p.slopes[:p.depth] {
		if row != nil {
			meet = meet.Intersect(distance(depth).Eq(iset.Constant(pair, 0)))
		}
	}
	return meet.IsEmpty(p.budget)
}

func (p *tileProof) checkPack() error {
	scope := p.depth - p.RegisterTile.Pack.Loops
	blocks := p.around[p.depth].At[p.stmt.Name].FloorDiv(int64(p.RegisterTile.Pack.Depth))
	if !slices.ContainsFunc(p.around[:scope], func(l schedule.Loop) bool { return l.At[p.stmt.Name].IsObviouslyEqual(blocks) }) {
		return p.refuse("needs a loop over %v outside those that keep its panels", blocks)
	}
	for _, place := range p.RegisterTile.Pack.Accesses {
		i := slices.IndexFunc(p.accesses, func(a *motion.Access) bool { return slices.Index(p.stmt.Accesses, a.Access) == place })
		if i < 0 {
			return p.refuse("has no access %d", place)
		}
		a := p.accesses[i]
		if a.Writes() || p.accesses.Write(a) || a.Guard != nil || a.Access.Approximate || a.Type.Bits()%8 != 0 {
			return p.refuse("cannot pack access %d, which is no plain load of an operand", place)
		}
		// A panel's line is found by the column and the tile's loop alone.
		for depth := scope; depth < len(p.around)-1; depth++ {
			if depth == p.depth || p.slopes[depth] == nil {
				continue
			}
			if d := p.direction(depth); d == nil || a.Along(d) != motion.Still {
				return p.refuse("cannot pack access %d, which moves with loop %d", place, depth)
			}
		}
		if changes, err := p.Changes(p.budget, a.Access, p.around[:scope+1]); err != nil || changes {
			return cmp.Or(err, p.refuse("cannot pack access %d, whose elements change while the panels are kept", place))
		}
	}
	return nil
}

// Changes reports whether an element may be written between two of an access's reads in one run of the last of
// the loops, which are the outermost around its statement.
func (s *Set) Changes(b *iset.Budget, read *scop.Access, loops []schedule.Loop) (bool, error) {
	outer := loops[:len(loops)-1]
	inside := loops[len(loops)-1].At
	var fed, overwritten bool
	for _, d := range s.List {
		_, fromInside := inside[d.From.Stmt.Name]
		_, toInside := inside[d.To.Stmt.Name]
		if d.From != read && d.To != read || !fromInside || !toInside {
			continue
		}
		never, err := d.Relation().IsDisjoint(b, s.sameIteration(d.From.Stmt, d.To.Stmt, outer))
		if err != nil {
			return false, err
		}
		if !never {
			fed = fed || d.To == read
			overwritten = overwritten || d.From == read
		}
	}
	// With writes only before the reads, or only after them, all see the same value.
	return fed && overwritten, nil
}

// sameIteration relates the instances of two statements on which the linear ones of some loops agree.
func (s *Set) sameIteration(from, to *scop.Stmt, loops []schedule.Loop) iset.Map {
	var fromTime, toTime []iset.PwAff
	for _, loop := range loops {
		_, fromLinear := loop.At[from.Name].Linear(s.scop.Params)
		_, toLinear := loop.At[to.Name].Linear(s.scop.Params)
		if fromLinear && toLinear {
			fromTime = append(fromTime, loop.At[from.Name])
			toTime = append(toTime, loop.At[to.Name])
		}
	}
	return iset.MapFromPwAffs(from.Domain.Space(), "", fromTime...).ApplyRange(iset.MapFromPwAffs(to.Domain.Space(), "", toTime...).Reverse())
}
