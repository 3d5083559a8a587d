package alias

import (
	"slices"

	"github.com/facet/facet/ir"
)

// Type-based alias analysis. A tag is {base type, accessed type, offset}. A type is {name, member,
// offset, member, offset…}, and a scalar's one member is the more general type, such as char. Two
// accesses can overlap only if the path from one's base type, following its offset, meets the
// other's base type at the other's offset.

// maxTypeDepth bounds the walks, since metadata may be cyclic.
const maxTypeDepth = 64

// tag returns the access tag of in, if it has one in the form above.
func tag(in *ir.Instr) *ir.Node {
	if in == nil {
		return nil
	}
	t := in.Metadata.Get("tbaa")
	if !t.At(0).Node.At(0).IsString || t.At(1).Node == nil {
		return nil
	}
	return t
}

func typesExclude(x, y *ir.Node) bool {
	if x == nil || y == nil || x == y {
		return false
	}
	root := rootOf(x.At(1).Node)
	if root == nil || root != rootOf(y.At(1).Node) {
		return false // different type systems
	}
	if isWholeAncestor(x, y) || isWholeAncestor(y, x) {
		return false
	}
	for _, pair := range [...][2]*ir.Node{{x, y}, {y, x}} {
		if met, overlap := reaches(pair[0], pair[1]); met {
			return !overlap
		}
	}
	return true
}

func rootOf(t *ir.Node) *ir.Node {
	for range maxTypeDepth {
		if t.At(1).Node == nil {
			return t
		}
		t = t.At(1).Node
	}
	return nil
}

// isWholeAncestor reports whether x accesses a plain scalar of y's type or of a more general one.
func isWholeAncestor(x, y *ir.Node) bool {
	if x.At(0).Node != x.At(1).Node {
		return false
	}
	for t := y.At(1).Node; t != nil; t = t.At(1).Node {
		if t == x.At(1).Node {
			return true
		}
	}
	return false
}

// reaches follows the access path of outer, and reports whether it meets the base type of inner.
func reaches(outer, inner *ir.Node) (met, overlap bool) {
	t, offset := outer.At(0).Node, outer.At(2).Int()
	for range maxTypeDepth {
		if t == nil {
			return false, false
		}
		if t == inner.At(0).Node {
			return true, offset == inner.At(2).Int() || t == outer.At(1).Node || t == inner.At(1).Node
		}
		member := 1
		for member+2 < len(t.Fields) && t.At(member+3).Int() <= offset {
			member += 2
		}
		t, offset = t.At(member).Node, offset-t.At(member+1).Int()
	}
	return true, true
}

// isOfC reports whether a tag belongs to the types of C or C++.
func isOfC(tag *ir.Node) bool {
	root := rootOf(tag.At(1).Node).At(0).Text
	return root == "Simple C/C++ TBAA" || root == "Simple C++ TBAA"
}

// mayAccessInt reports whether an access with the tag may touch a variable of C's type int.
func mayAccessInt(tag *ir.Node) bool {
	if tag == nil || !isOfC(tag) {
		return true
	}
	accessed := tag.At(1).Node
	name := accessed.At(0).Text
	return name == "omnipotent char" || name == "int" && accessed == tag.At(0).Node
}

// scopesExclude reports whether alias scopes separate two accesses.
func scopesExclude(x, y *ir.Instr) bool {
	return x != nil && y != nil && (excluded(x, y) || excluded(y, x))
}

// excluded reports whether, in some domain, y is declared apart from all the scopes of x.
func excluded(x, y *ir.Instr) bool {
	scopes, apart := x.Metadata.Get("alias.scope"), y.Metadata.Get("noalias")
	if scopes == nil || apart == nil {
		return false
	}
	isApart := func(scope ir.Field) bool {
		return slices.ContainsFunc(apart.Fields, func(f ir.Field) bool { return f.Node == scope.Node })
	}
	return slices.ContainsFunc(scopes.Fields, func(scope ir.Field) bool {
		domain := scope.Node.At(1).Node
		return isApart(scope) && !slices.ContainsFunc(scopes.Fields, func(other ir.Field) bool {
			return other.Node.At(1).Node == domain && !isApart(other)
		})
	})
}
