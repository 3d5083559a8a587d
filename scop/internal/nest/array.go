package nest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/internal/num"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/alias"
	"github.com/facet/facet/scop/internal/sym"
)

// An Array is all that is accessed through one base pointer, or through the rows of one table.
type Array struct {
	Label string
	Root  *sym.Atom // the pointer to the array, or to its outermost table
	// Tables describes the levels of row pointers, outermost first.
	Tables []Table
	// Strides are in bytes, for the dimensions after those of the tables. The last is the size of Elem.
	Strides []sym.Poly
	Elem    ir.Type
	// Extents bound the subscripts that go with Strides. Unbounded arrays have none.
	Extents []sym.Bounds
	// Injective says when different subscripts name different elements. It is True if none is written.
	Injective *sym.Cond

	Accesses           []*Access
	Written, Unbounded bool
	// Hoisted reports that the array is just what some hoisted loads read.
	Hoisted bool
}

// A Table has a pointer Field bytes into each of its entries, which lie Stride bytes apart.
type Table struct{ Stride, Field int64 }

// An Overlap is two arrays that must be apart, but are not known to be. The first is written.
type Overlap struct{ Written, Other *Array }

type tableLevel struct {
	root  *sym.Atom
	depth int
}

// rows lists the loads that lead to a base, outermost first, and the pointer at which they start.
func rows(base *sym.Atom) (root *sym.Atom, loads []*sym.Atom) {
	for root = base; root.Kind == sym.Load; root = root.Of {
		loads = append(loads, root)
	}
	slices.Reverse(loads)
	return root, loads
}

func (n *Nest) findArrays() {
	entrySize := map[tableLevel]int64{}
	for _, a := range n.all {
		root, loads := rows(a.Base)
		for depth, load := range loads {
			level := tableLevel{root, depth}
			entrySize[level] = num.GCD(entrySize[level], load.X.Content())
		}
	}
	for _, a := range n.all {
		root, loads := rows(a.Base)
		var tables []Table
		for depth, load := range loads {
			size, row := entrySize[tableLevel{root, depth}], sym.Poly{}
			if size > 0 { // otherwise each pointer is a table of its own
				row = load.X.Shrink(size)
			}
			tables, a.Subscripts = append(tables, Table{size, load.X.Const - row.Const*size}), append(a.Subscripts, row)
		}
		n.arrayFor(root, tables, false).add(a)
	}
	for _, h := range n.Hoists {
		if h.Base != nil && !h.Uniform {
			size := sym.Const(n.Func.Layout().StoreSize(h.Instr.Type()))
			n.arrayFor(h.Base, nil, true).add(
				&Access{Instr: h.Instr, Node: n.NodeOf(h.Instr), Base: h.Base, Offset: h.Offset, Size: size, location: h.Location()})
		}
	}
	for _, array := range n.Arrays {
		n.findShape(array)
	}
}

func (n *Nest) arrayFor(root *sym.Atom, tables []Table, hoisted bool) *Array {
	// Hoisted fields may lie on both sides of an array that is written, so those stay apart.
	if !hoisted || !n.writes(root) {
		for _, array := range n.Arrays {
			if array.Root == root && array.Hoisted == hoisted && slices.Equal(array.Tables, tables) {
				return array
			}
		}
	}
	array := &Array{Label: n.Label(root.Value), Root: root, Tables: tables, Hoisted: hoisted}
	n.Arrays = append(n.Arrays, array)
	return array
}

func (array *Array) add(a *Access) {
	a.Array, array.Accesses = array, append(array.Accesses, a)
	array.Written, array.Unbounded = array.Written || a.Write, array.Unbounded || a.Unbounded
}

// maxOverlaps bounds the pairs of arrays that the run-time check compares.
const maxOverlaps = 400

func (n *Nest) checkAliasing() {
	for i, written := range n.Arrays {
		if !written.Written {
			continue
		}
		for j, other := range n.Arrays {
			if i == j && len(written.Tables) == 0 || j < i && other.Written || n.Func.Options.IgnoreAliasing && !shareBase(written, other) {
				continue
			}
			culprit := n.conflict(written, other)
			switch {
			case culprit == nil:
				continue
			case n.Func.Options.NoRuntimeAliasChecks:
				n.refuse("Alias", culprit.Instr, "%s may overlap %s, and run-time checks are turned off; declare them restrict", written.Name(), other.Name())
			case written.Unbounded || other.Unbounded:
				n.refuse("Alias", culprit.Instr, "%s may overlap %s, and their extents are unknown; declare them restrict", written.Name(), other.Name())
			case len(n.Overlaps) == maxOverlaps:
				n.refuse("Alias", culprit.Instr, "too many arrays may overlap to check them all; declare some restrict")
				return
			}
			n.Overlaps = append(n.Overlaps, Overlap{written, other})
		}
	}
}

// shareBase reports whether two arrays are parts of what one base pointer leads to, as are a
// hoisted element and the rest of its array.
func shareBase(a, b *Array) bool {
	return len(a.Tables)+len(b.Tables) == 0 && alias.Object(a.Root.Value) == alias.Object(b.Root.Value)
}

// conflict returns an access to one array that may overlap one to the other, where either writes.
func (n *Nest) conflict(a, b *Array) *Access {
	if a == b {
		return a.Accesses[0]
	}
	apart := n.Func.Alias().Commute
	if b.Hoisted {
		apart = n.Func.Alias().Disjoint // these loads only move earlier
	}
	others := distinct(b.Accesses)
	for _, x := range distinct(a.Accesses) {
		for _, y := range others {
			if n.Spend(20); (x.Write || y.Write) && !apart(x.location, y.location) {
				return y
			}
		}
	}
	return nil
}

// distinct drops the accesses that alias analysis cannot tell from an earlier one.
func distinct(accesses []*Access) []*Access {
	tag := func(a *Access) *ir.Node {
		if a.location.Access == nil {
			return nil
		}
		return a.location.Access.Metadata.Get("tbaa")
	}
	var kept []*Access
	for _, a := range accesses {
		if !slices.ContainsFunc(kept, func(b *Access) bool {
			return a.Write == b.Write && tag(a) == tag(b) && alias.Object(a.location.Ptr) == alias.Object(b.location.Ptr)
		}) {
			kept = append(kept, a)
		}
	}
	return kept
}

// Name says what the array is called in the function.
func (array *Array) Name() string {
	switch {
	case len(array.Tables) > 0:
		return "the rows of " + array.Label
	case array.Hoisted:
		return "the fixed values in " + array.Label
	}
	return array.Label
}

// Label returns a name for a value. One that has none is named after where it comes from:
// m.8 is what is stored 8 bytes into m.
func (n *Nest) Label(v ir.Value) string {
	ref := v.Ref()
	if name := strings.Trim(ref, `%@"`); name != "" && (name[0] < '0' || name[0] > '9') && !isNumbered(v) {
		return name
	}
	in, _ := v.(*ir.Instr)
	switch {
	case in == nil:
	case in.Op == ir.OpLoad:
		base, offset := alias.ConstOffset(n.Func.Layout(), in.Addr())
		if ir.AsInstr(base, ir.OpGEP) == nil {
			return fmt.Sprintf("%s.%d", n.Label(base), offset)
		}
	case in.Op == ir.OpICmp && in.Arg(1) == ir.Value(ir.Zero(ir.Ptr)):
		return n.Label(in.Arg(0)) + map[ir.Pred]string{ir.EQ: ".is.null", ir.NE: ".not.null"}[in.Pred]
	case in.Op.IsCast():
		return n.Label(in.Arg(0))
	}
	return ref
}

func isNumbered(v ir.Value) bool {
	in, ok := v.(*ir.Instr)
	return ok && in.Name == ""
}
