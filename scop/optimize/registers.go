package optimize

import (
	"math"
	"slices"
)

// A registerTiling runs a band whose main statements update one element many times in a row.
//
// Such a statement writes the same element all along some axis k, and different ones along the
// others. A rectangle of elements, rows by columns, is held in registers while k runs, with the
// columns in the lanes of vectors. Each element still sees its updates in their order. An operand
// that is the same in every row is loaded once for all of them, and is packed if k runs alone; one
// that is the same in every column is broadcast. For caches the loops are ordered
//
//	block of columns, block of k, rows, columns, k
//
// so that the packed block stays in L2 and one strip of rows in L1 (after Goto and van de Geijn,
// "Anatomy of High-Performance Matrix Multiplication").
type registerTiling struct {
	*band
	mains       []*stmt
	row, col, k int // axes; row may be -1
	shape       shape
	cycles      float64
}

// A shape is the size of a register tile.
type shape struct{ rows, vectors, lanes int }

// registerTiling returns the best register tiling of the band, or nil if it has none.
func (b *band) registerTiling() *registerTiling {
	mains := b.main()
	if len(mains) > 2 || !b.innermost() && len(b.stmts) > 1 {
		return nil
	}
	s := mains[0]
	directions := b.directions(s)
	k := -1
	var outputs []int
	for i, d := range directions[:len(b.axes)] {
		switch {
		case d == nil:
		case s.accumulates(d):
			k = i
		default:
			outputs = append(outputs, i)
		}
	}
	if k < 0 || s.streams(directions) {
		return nil
	}
	var best *registerTiling
	for _, col := range slices.Backward(outputs) {
		for _, row := range slices.Backward(append([]int{-1}, outputs...)) {
			if row == col {
				continue
			}
			for _, lanes := range slices.Compact([]int{s.lanes(directions[col], true), 1}) {
				t := &registerTiling{band: b, mains: mains, row: row, col: col, k: k}
				if t.fit(s, directions, lanes); t.shape.lanes > 0 && (best == nil || t.cycles < best.cycles*0.99) {
					best = t
				}
			}
		}
	}
	if best == nil || !best.legal() {
		return nil
	}
	return best
}

// accumulates reports whether all that s writes stays in place along d, and some of it is read too.
func (s *stmt) accumulates(d direction) (reads bool) {
	for _, w := range s.accesses {
		if w.writes() {
			if w.along(d) != still {
				return false
			}
			reads = reads || slices.ContainsFunc(s.accesses, func(r *access) bool { return !r.writes() && r.sameElement(w) })
		}
	}
	return reads
}

// streams reports whether s reads an element that it never reads again: memory then sets the pace.
func (s *stmt) streams(directions []direction) bool {
	loops := len(slices.DeleteFunc(slices.Clone(directions), func(d direction) bool { return d == nil }))
	return slices.ContainsFunc(s.accesses, func(a *access) bool { return a.rank(directions...) == loops })
}

// held reports whether a is of an element that s writes.
func (s *stmt) held(a *access) bool {
	return slices.ContainsFunc(s.accesses, func(w *access) bool { return w.writes() && w.sameElement(a) })
}

func pick(directions []direction, i int) direction {
	if i < 0 {
		return nil
	}
	return directions[i]
}

// fit chooses the shape that needs the fewest cycles for an instance of s and fits the registers.
func (t *registerTiling) fit(s *stmt, directions []direction, lanes int) {
	row, col := pick(directions, t.row), directions[t.col]
	// Loads in one trip of k: for each row, for each vector, and for each of both.
	var perRow, perVector, perBoth, misfit float64
	accumulators, shared := 0, 0
	for _, a := range s.accesses {
		load := 1.0
		if lanes > 1 && a.along(col) > contiguous && !t.packable(s, a, directions) {
			load = 2 * gatherCycles * float64(lanes)
		}
		if a.along(col) == acrossRows {
			misfit += 0.002 * float64(lanes) // packing and results gain from neighbours in memory
		}
		switch {
		case a.writes():
			accumulators++
			misfit += (load - 1) / 512
		case s.held(a):
		case a.along(col) == still && a.along(row) == still:
		case a.along(col) == still:
			perRow++
			if a.along(row) != contiguous && a.along(directions[len(directions)-1]) != contiguous {
				misfit += 0.02
			}
		case a.along(row) == still:
			perVector, shared = perVector+load, shared+1
		default:
			perBoth += load
		}
	}
	registers := t.opts.Target.Registers - s.body.temporaries
	if lanes == 1 && !s.body.floats {
		registers = min(registers, 8)
	}
	t.cycles = math.Inf(1)
	maxRows, maxVectors := 1, 8
	if row != nil {
		maxRows, maxVectors = maxRowsInFlight, max(2, t.opts.Target.Registers/8, 4/lanes)
	}
	for vectors := 1; vectors <= maxVectors; vectors *= 2 {
		for rows := min(2, maxRows); rows <= maxRows; rows++ {
			cells := float64(rows * vectors)
			live := accumulators*rows*vectors + shared*min(vectors, (rows-1)*vectors)
			if cells > 1 && (live > registers || cells*s.body.ops > maxTileOps) {
				continue
			}
			loads := (perRow*float64(rows) + perVector*float64(vectors) + perBoth*cells) / 2
			trip := max(cells*s.body.work, loads, s.body.chain) + loads/4 + 1
			if cycles := (trip/cells + misfit) / float64(lanes); cycles < t.cycles*0.995 {
				t.shape, t.cycles = shape{rows, vectors, lanes}, cycles
			}
		}
	}
}

// maxTileOps bounds the code of a register tile.
const maxTileOps = 96
