package simd

import (
	"cmp"
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
)

// IndexOps returns the operations that only work out subscripts from data. They are needed for single lanes, never in a vector.
func IndexOps(stmt *scop.Stmt) map[*scop.Op]bool {
	if !slices.ContainsFunc(stmt.Accesses, func(a *scop.Access) bool { return a.Approximate }) {
		return nil
	}
	only := map[*scop.Op]bool{}
	hasOtherUse := map[*scop.Op]bool{}
	for _, op := range slices.Backward(stmt.Body) {
		isSteps := op.Kind == scop.Compute && (op.Instr.Block() == nil && op.Instr.IsSpeculatable() || isAddressing(op))
		if !hasOtherUse[op] && (op.Kind == scop.Affine || isSteps) {
			only[op] = true
			continue
		}
		for _, operand := range op.Operands() {
			hasOtherUse[operand] = hasOtherUse[operand] || !slices.Contains(Locators(op), operand) || op.Kind == scop.Store && operand == op.Args[0]
		}
	}
	return only
}

// isAddressing reports whether an operation steps a pointer, or widens the index for that.
func isAddressing(op *scop.Op) bool {
	return op.Instr.Op == ir.OpGEP || (op.Instr.Op == ir.OpZExt || op.Instr.Op == ir.OpSExt) && op.Type == ir.I64
}

// IsLookup reports whether an operation loads from a table at an address that it works out itself, as table[bytes[i]] does.
func IsLookup(op *scop.Op) bool { return op.Kind == scop.Load && !op.Access.HasSubscripts() }

// Locators returns the operands that say where an access goes: its subscripts from data, or the address of a lookup.
func Locators(op *scop.Op) []*scop.Op {
	if IsLookup(op) {
		return op.Args
	}
	return op.Indices()
}

// A Course says how a subscript from data goes from lane to lane, where it is a counter plus what all lanes have alike.
//
// The column min(max(x + shift, 0), last) has the slope 1, but bends. Since it never grows faster, all lanes are neighbours if the
// first and the last lie as far apart as the slope says.
type Course struct {
	Slope int64
	Bends bool
	// Turns lists the comparisons of other choices than a clamp. Those two lanes must also agree on each, and then all between do.
	Turns []*scop.Op
}

// CourseOf returns the course of an operation, if it has one. Slope gives that of an affine value, if it is constant.
func CourseOf(op *scop.Op, varies func(*scop.Op) bool, slope func(*scop.Op) (int64, bool)) (Course, bool) {
	c := &coursePlotter{varies: varies, slope: slope, ok: true}
	course := Course{Slope: c.slopeOf(op), Bends: len(c.choices) > 0 || c.isUneven}
	if c.isUneven {
		course.Turns = c.choices
	}
	return course, c.ok
}

type coursePlotter struct {
	varies func(*scop.Op) bool
	slope  func(*scop.Op) (int64, bool)
	// choices lists the comparisons that vary, and isUneven says that the steps may be other than none or the slope.
	choices      []*scop.Op
	isUneven, ok bool
}

func (c *coursePlotter) slopeOf(op *scop.Op) int64 {
	switch {
	case !c.varies(op):
		return 0
	case op.Kind == scop.Affine:
		slope, isConstant := c.slope(op)
		c.ok = c.ok && isConstant
		return slope
	case op.Kind != scop.Compute || op.Instr.Block() != nil:
		c.ok = false
		return 0
	}
	slopes := make([]int64, len(op.Args))
	for i, arg := range op.Args {
		slopes[i] = c.slopeOf(arg)
	}
	switch factor, isConstant := ir.AsInt(op.Args[len(op.Args)-1].Value); {
	case op.Instr.Op == ir.OpAdd:
		c.isUneven = c.isUneven || slopes[0] != 0 && slopes[1] != 0
		return slopes[0] + slopes[1]
	case op.Instr.Op == ir.OpMul && isConstant:
		return factor * slopes[0]
	case op.Instr.Op == ir.OpICmp && op.Instr.Pred.IsSigned():
		if !slices.Contains(c.choices, op) {
			c.choices = append(c.choices, op)
		}
		return 0
	case op.Instr.Op == ir.OpSelect:
		isClamp := slices.Equal(op.Args[0].Args, op.Args[1:]) && (!c.varies(op.Args[1]) || !c.varies(op.Args[2]))
		c.isUneven = c.isUneven || !isClamp
		return cmp.Or(slopes[1], slopes[2])
	}
	c.ok = false
	return 0
}
