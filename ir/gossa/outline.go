package gossa

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
)

// An outliner has go/ssa build each loop as a function of its own. While a package is built, the
// function that holds the loop starts with
//
//	_ = func(shared…) { _ = func(others…) (R…) { var private…; definitions; helpers; LOOP; print(results…); return } }
//
// The parameters are the loop's own variables, so its syntax and types serve unchanged, and the
// inner literal captures the shared ones by address. The outer literal captures nothing, which
// leaves the enclosing function as it was, and it is instantiated along with that function.
// R are that function's results, for the sake of any return in the loop; the print marks the normal end.
// The loops of a literal that initializes a package variable go in an added init function.
type outliner struct {
	loops map[*ast.FuncLit]*Loop // by inner literal
	files map[*packages.Package][]*ast.File
	undo  []func()
}

// insert gives the package new files. The loaded ones must not change: the variants of a package that
// tests see share their syntax, but not their types.
func (o *outliner) insert(p *Package) {
	info := p.Source.TypesInfo
	for _, file := range p.Source.Syntax {
		changed := *file
		changed.Decls = slices.Clone(file.Decls)
		for _, fn := range p.Funcs {
			switch {
			case !within(fn.body.Pos(), file):
			case fn.Decl == nil:
				s := synthesizer{info, fn.body.Pos()}
				changed.Decls = append(changed.Decls, s.initializer(p.Source.Types, o.outlineAll(fn.Loops)))
			default:
				decl, body := *fn.Decl, *fn.body
				decl.Body, body.List = &body, append(o.outlineAll(fn.Loops), body.List...)
				changed.Decls[slices.Index(file.Decls, ast.Decl(fn.Decl))] = &decl
				o.undo = append(o.undo, func() { decl.Body = fn.body })
			}
		}
		info.FileVersions[&changed] = info.FileVersions[file]
		o.files[p.Source] = append(o.files[p.Source], &changed)
	}
}

// syntax returns the files that go/ssa is to build.
func (o *outliner) syntax(p *packages.Package) []*ast.File {
	if files, ok := o.files[p]; ok {
		return files
	}
	return p.Syntax
}

// restore spares the instances that are built later, as callees, the outlined loops.
func (o *outliner) restore() {
	for _, undo := range o.undo {
		undo()
	}
}

func (o *outliner) outlineAll(loops []*Loop) (added []ast.Stmt) {
	for _, l := range loops {
		if err := l.checkShape(); err != nil {
			l.Err = err
		} else {
			l.findVars()
			added = append(added, o.outline(l))
		}
		added = append(added, o.outlineAll(l.Inner)...)
	}
	return added
}

func (o *outliner) outline(l *Loop) ast.Stmt {
	s := synthesizer{l.fn.pkg.Source.TypesInfo, l.Stmt.Pos()}
	var shared, others, results []*types.Var
	for _, v := range l.Vars {
		if v.Mode == Shared {
			shared = append(shared, v.Object)
			continue
		}
		others = append(others, v.Object)
		if v.Mode != Read {
			results = append(results, v.Object)
		}
	}
	var body []ast.Stmt
	for _, v := range l.private {
		spec := &ast.ValueSpec{Names: []*ast.Ident{s.define(v)}}
		body = append(body, &ast.DeclStmt{Decl: &ast.GenDecl{TokPos: s.pos, Tok: token.VAR, Specs: []ast.Spec{spec}}})
	}
	for _, v := range l.defined {
		value := l.fn.usage.definitions[v]
		body = append(body, &ast.AssignStmt{Lhs: []ast.Expr{s.define(v)}, TokPos: s.pos, Tok: token.DEFINE, Rhs: []ast.Expr{value}})
	}
	for _, helper := range l.helpers {
		body = append(body, helper)
	}
	inner := s.function(others, s.unnamed(l.enclosingResults().Variables()), append(body, l.Stmt, s.print(results), &ast.ReturnStmt{Return: s.pos})...)
	o.loops[inner] = l
	return s.discard(s.function(shared, nil, s.discard(inner)))
}

// A synthesizer makes syntax together with the type information that go/ssa reads.
type synthesizer struct {
	info *types.Info
	pos  token.Pos
}

func (s synthesizer) define(v *types.Var) *ast.Ident {
	id := &ast.Ident{NamePos: s.pos, Name: v.Name()}
	s.info.Defs[id] = v
	return id
}

func (s synthesizer) use(v *types.Var) *ast.Ident {
	id := &ast.Ident{NamePos: s.pos, Name: v.Name()}
	s.info.Uses[id] = v
	s.info.Types[id] = types.TypeAndValue{Type: v.Type()}
	return id
}

func (s synthesizer) unnamed(vars iter.Seq[*types.Var]) (copies []*types.Var) {
	for v := range vars {
		copies = append(copies, types.NewVar(s.pos, v.Pkg(), "", v.Type()))
	}
	return copies
}

func (s synthesizer) print(vars []*types.Var) ast.Stmt {
	name := &ast.Ident{NamePos: s.pos, Name: "print"}
	call := &ast.CallExpr{Fun: name, Lparen: s.pos, Rparen: s.pos}
	for _, v := range vars {
		call.Args = append(call.Args, s.use(v))
	}
	params := types.NewTuple(s.unnamed(slices.Values(vars))...)
	s.info.Uses[name] = types.Universe.Lookup("print")
	s.info.Types[name] = types.TypeAndValue{Type: types.NewSignatureType(nil, nil, nil, params, nil, false)}
	s.info.Types[call] = types.TypeAndValue{Type: types.NewTuple()}
	return &ast.ExprStmt{X: call}
}

func (s synthesizer) discard(e ast.Expr) ast.Stmt {
	return &ast.AssignStmt{Lhs: []ast.Expr{&ast.Ident{NamePos: s.pos, Name: "_"}}, Tok: token.ASSIGN, Rhs: []ast.Expr{e}}
}

func (s synthesizer) initializer(pkg *types.Package, body []ast.Stmt) *ast.FuncDecl {
	name, literal := &ast.Ident{NamePos: s.pos, Name: "init"}, s.function(nil, nil, body...)
	s.info.Defs[name] = types.NewFunc(s.pos, pkg, name.Name, s.info.TypeOf(literal).(*types.Signature))
	return &ast.FuncDecl{Name: name, Type: literal.Type, Body: literal.Body}
}

func (s synthesizer) function(params, results []*types.Var, body ...ast.Stmt) *ast.FuncLit {
	typ := &ast.FuncType{Func: s.pos, Params: &ast.FieldList{}, Results: &ast.FieldList{}}
	for _, v := range params {
		typ.Params.List = append(typ.Params.List, &ast.Field{Names: []*ast.Ident{s.define(v)}})
	}
	for range results {
		typ.Results.List = append(typ.Results.List, &ast.Field{})
	}
	literal := &ast.FuncLit{Type: typ, Body: &ast.BlockStmt{Lbrace: s.pos, List: body, Rbrace: s.pos}}
	signature := types.TypeAndValue{Type: types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), types.NewTuple(results...), false)}
	s.info.Types[typ], s.info.Types[literal] = signature, signature
	return literal
}

// findInstances gives each loop the functions that go/ssa made of it.
func (o *outliner) findInstances(pkgs []*Package) {
	seen := map[*ssa.Function]bool{}
	var visit func(fn *ssa.Function)
	visit = func(fn *ssa.Function) {
		if fn == nil || seen[fn] || !isConcrete(fn) {
			return
		}
		seen[fn] = true
		if literal, ok := fn.Syntax().(*ast.FuncLit); ok && o.loops[literal] != nil {
			o.loops[literal].addInstance(fn)
			return
		}
		for _, anon := range fn.AnonFuncs {
			visit(anon)
		}
		var operands []*ssa.Value
		for _, block := range fn.Blocks {
			for _, instr := range block.Instrs {
				if boxed, ok := instr.(*ssa.MakeInterface); ok {
					visitGenericMethods(fn.Prog, boxed.X.Type(), visit)
				}
				operands = instr.Operands(operands[:0])
				for _, operand := range operands {
					if callee, ok := (*operand).(*ssa.Function); ok && callee.Pkg == nil {
						visit(callee)
					}
				}
			}
		}
	}
	for _, p := range pkgs {
		if p.ssa == nil {
			continue
		}
		visit(p.ssa.Func("init"))
		for _, file := range o.syntax(p.Source) {
			for _, decl := range file.Decls {
				if decl, ok := decl.(*ast.FuncDecl); ok && !isGeneric(decl) {
					visit(p.prog.ssa.FuncValue(p.Source.TypesInfo.Defs[decl.Name].(*types.Func)))
				}
			}
		}
	}
}

// visitGenericMethods visits the methods of an instantiated type, which may be called only through an interface.
func visitGenericMethods(prog *ssa.Program, t types.Type, visit func(*ssa.Function)) {
	base := types.Unalias(t)
	if pointer, ok := base.(*types.Pointer); ok {
		base = types.Unalias(pointer.Elem())
	}
	if named, ok := base.(*types.Named); ok && named.TypeArgs().Len() > 0 {
		for method := range prog.MethodSets.MethodSet(t).Methods() {
			visit(prog.MethodValue(method))
		}
	}
}

func isConcrete(fn *ssa.Function) bool {
	return fn.TypeParams().Len() == 0 || len(fn.TypeArgs()) > 0 && !strings.HasPrefix(fn.Synthetic, "instantiation wrapper")
}

func (l *Loop) addInstance(fn *ssa.Function) {
	l.Instances = append(l.Instances, &Instance{TypeArgs: fn.TypeArgs(), loop: l, fn: fn})
	slices.SortStableFunc(l.Instances, func(a, b *Instance) int {
		return slices.CompareFunc(a.TypeArgs, b.TypeArgs, func(s, t types.Type) int { return strings.Compare(s.String(), t.String()) })
	})
}
