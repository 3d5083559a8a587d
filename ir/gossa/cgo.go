package gossa

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
)

// This file keeps what C's headers define out of the IR. The go command does not know which headers a package reads. So
// its cache can show facet other constants and layouts than the build then compiles, and no key of ours could tell.

var (
	cgoDefinition = regexp.MustCompile(`^_C(iconst|fconst|sconst|type)_`)
	// No header can change these.
	cgoStandardType = regexp.MustCompile(`^_Ctype_((complex)?(float|double)|[su]?char|u?(short|int|long|longlong)|size_t|u?int(\d+|ptr)_t)$`)
)

// checkHeaders refuses a function that mentions a constant or type from C, or anything that is declared in terms of one.
func (f *function) checkHeaders() {
	if !f.prog.usesCgo || f.ssa.Syntax() == nil {
		return
	}
	if id := f.prog.findFromC(f.ssa.Syntax()); id != nil {
		f.pos = id.Pos()
		f.refuse("CHeader", "%s depends on a C header, which can change unseen", cgoDefinition.ReplaceAllString(id.Name, "C."))
	}
	if slices.ContainsFunc(f.ssa.TypeArgs(), f.prog.mayComeFromC) {
		f.refuse("CHeader", "a type argument depends on a C header, which can change unseen")
	}
}

// mayComeFromC holds for any array or struct type without a name, since it has no declaration to look at.
func (p *program) mayComeFromC(t types.Type) bool {
	named, ok := innermost(t).(interface{ Obj() *types.TypeName })
	return !isPlain(t) && (!ok || p.isFromC(named.Obj()))
}

// findFromC returns the first name in some syntax that depends on a header, or nil.
func (p *program) findFromC(syntax ast.Node) *ast.Ident {
	info := p.infoAt(syntax.Pos())
	for n := range ast.Preorder(syntax) {
		if id, ok := n.(*ast.Ident); ok && info.Uses[id] != nil && p.isFromC(info.Uses[id]) {
			return id
		}
	}
	return nil
}

func (p *program) isFromC(object types.Object) bool {
	if cgoDefinition.MatchString(object.Name()) {
		return !cgoStandardType.MatchString(object.Name())
	}
	if _, isVar := object.(*types.Var); isVar && isPlain(object.Type()) { // its value is read at run time
		return false
	}
	return remembered(p.fromC, object, func() bool {
		declaration := p.declarationOf(object)
		return declaration != nil && p.findFromC(declaration) != nil
	})
}

// innermost returns what a type's pointers and slices lead to.
func innermost(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.Pointer:
		return innermost(t.Elem())
	case *types.Slice:
		return innermost(t.Elem())
	}
	return t
}

func isPlain(t types.Type) bool {
	_, ok := innermost(t).(*types.Basic)
	return ok
}

// declarationOf returns the syntax that gives an object its type, and a constant its value.
func (p *program) declarationOf(object types.Object) (declaration ast.Node) {
	file := p.files[p.ssa.Fset.File(object.Pos())]
	if _, isPackage := object.(*types.PkgName); isPackage || file.syntax == nil {
		return nil
	}
	ast.Inspect(file.syntax, func(n ast.Node) bool {
		if n == nil || !within(object.Pos(), n) {
			return false
		}
		switch n := n.(type) {
		case *ast.GenDecl:
			declaration = n
			return n.Tok != token.CONST // a constant may repeat the one before it
		case *ast.FuncDecl:
			declaration = n.Type
		case *ast.RangeStmt:
			declaration = n.X
		case ast.Spec, *ast.Field, *ast.AssignStmt:
			declaration = n
		}
		return true
	})
	return declaration
}
