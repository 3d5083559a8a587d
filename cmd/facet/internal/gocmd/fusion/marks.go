// Package fusion finds out which sums the Go compiler fuses with a product, so that a kernel can round as its loop does.
//
// No rule on the source can tell. With GOAMD64=v3, y[i] += a*x[i] is fused only if x[i] keeps its bounds check, and
// which half of a*b + c*d is fused depends on how the rest of the function happens to be numbered. Both change with
// inlining, flags and releases. So the compiler is asked: [Marks] puts each operator on a line of its own, [Read] takes
// in the assembly listing of that source, and [Listing.Verdict] looks a sum up in it.
package fusion

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
)

// A Line is the base name of a file and a line in it, as in "grid.go:12". Folders would differ under -trimpath.
type Line string

// LineOf returns the line of a position.
func LineOf(at token.Position) Line {
	return Line(fmt.Sprint(filepath.Base(at.Filename), ":", at.Line))
}

// A marked operator's line is in a file whose name says which declaration it is in, and which kind it is.
const (
	sumSuffix     = ".sum"
	productSuffix = ".product"
)

func (l Line) isProduct() bool { return strings.Contains(string(l), productSuffix+":") }

func (l Line) isMarked() bool { return l.isProduct() || strings.Contains(string(l), sumSuffix+":") }

// isSumBeside reports whether l marks a sum, and other a product in the same declaration.
func (l Line) isSumBeside(other Line) bool {
	declaration, _, isSum := strings.Cut(string(l), sumSuffix+":")
	return isSum && strings.HasPrefix(string(other), declaration+productSuffix)
}

// Marks gives the line on which a listing shows each operator, by its position in the source. Line directives are ignored.
type Marks map[token.Position]Line

// Add returns a file's text with line directives around its arithmetic operators. An operator's line depends only on
// the file's path and on how many come before it, so guards do not change it. Text that does not parse is left alone.
func (m Marks) Add(path string, text []byte) []byte {
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, path, text, parser.SkipObjectResolution)
	if err != nil {
		return text
	}
	var marked []byte
	done := 0
	name := fmt.Sprintf("%.8x", sha256.Sum256([]byte(path)))
	for i, op := range findOperators(syntax) {
		at := fset.PositionFor(op.pos, false)
		end := op.pos + token.Pos(len(op.token.String()))
		line := Line(fmt.Sprintf("%s-%d%s:%d", name, op.declaration, suffixes[op.token], i+1))
		m[withoutOffset(at)] = line
		marked = fmt.Appendf(marked, "%s /*line %s*/%s /*line %s*/", text[done:at.Offset], line, op.token, fset.Position(end))
		done = fset.PositionFor(end, false).Offset
	}
	return append(marked, text[done:]...)
}

// find returns "" if there is no mark. In a file that cgo has rewritten, directives lead back to the marked one.
func (m Marks) find(fset *token.FileSet, pos token.Pos) Line {
	return cmp.Or(m[withoutOffset(fset.PositionFor(pos, false))], m[withoutOffset(fset.Position(pos))])
}

func withoutOffset(at token.Position) token.Position {
	at.Offset = 0
	return at
}

var suffixes = map[token.Token]string{
	token.ADD: sumSuffix, token.ADD_ASSIGN: sumSuffix, token.INC: sumSuffix,
	token.SUB: sumSuffix, token.SUB_ASSIGN: sumSuffix, token.DEC: sumSuffix,
	token.MUL: productSuffix, token.MUL_ASSIGN: productSuffix,
	token.QUO: productSuffix, token.QUO_ASSIGN: productSuffix,
}

type operator struct {
	pos         token.Pos
	token       token.Token
	declaration int
}

func findOperators(syntax *ast.File) []operator {
	var all []operator
	for i, declaration := range syntax.Decls {
		for n := range ast.Preorder(declaration) {
			switch n := n.(type) {
			case *ast.BinaryExpr:
				all = append(all, operator{n.OpPos, n.Op, i})
			case *ast.AssignStmt:
				all = append(all, operator{n.TokPos, n.Tok, i})
			case *ast.IncDecStmt:
				all = append(all, operator{n.TokPos, n.Tok, i})
			}
		}
	}
	slices.SortFunc(all, func(a, b operator) int { return cmp.Compare(a.pos, b.pos) })
	return slices.DeleteFunc(all, func(op operator) bool { return suffixes[op.token] == "" })
}
