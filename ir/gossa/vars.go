package gossa

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A Var is a free variable of a loop.
type Var struct {
	Object *types.Var // in generic code its type may mention type parameters; [Nest.Types] has none
	Mode   Mode
}

// Mode says how a variable reaches the lowered loop.
type Mode uint8

const (
	// Read passes the value of a variable that the loop does not change.
	Read Mode = iota
	// Updated passes the value in and the final value out. The variable holds no pointers.
	Updated
	// Advanced passes a slice or string that the loop only re-slices, as in s = s[4:]. The final
	// length and capacity come out; the start has moved by as much as the capacity, or a string's
	// length, has shrunk.
	Advanced
	// Shared passes the address of a variable that other code may reach.
	Shared
	// Exchanged passes a slice or pointer that only changes places with others, as in a, b = b, a. What comes out is an
	// int: the index in the loop's Vars of the one whose first value it ends with.
	Exchanged
)

// usage records what a whole function does with its local variables.
type usage struct {
	addressed map[*types.Var]bool // a pointer into it exists
	captured  map[*types.Var]bool
	assigned  map[*types.Var]bool // after its declaration
	closures  map[*types.Var]*ast.AssignStmt
	// definitions has the value with which a variable is declared.
	definitions map[*types.Var]ast.Expr
	// carried marks a variable that is mentioned other than in a for statement that starts by setting it.
	carried map[*types.Var]bool
	setters map[*types.Var][]*ast.ForStmt
	gotos   []*ast.BranchStmt
}

func findUsage(info *types.Info, fn ast.Node) *usage {
	u := &usage{
		addressed: map[*types.Var]bool{}, captured: map[*types.Var]bool{}, assigned: map[*types.Var]bool{},
		closures: map[*types.Var]*ast.AssignStmt{}, carried: map[*types.Var]bool{}, setters: map[*types.Var][]*ast.ForStmt{},
		definitions: map[*types.Var]ast.Expr{},
	}
	ast.PreorderStack(fn, nil, func(n ast.Node, stack []ast.Node) bool {
		if operand := addressOperand(info, n); operand != nil {
			u.addressed[rootVar(info, operand)] = true
		}
		for _, target := range assignmentTargets(n) {
			u.assigned[rootVar(info, target)] = true
		}
		u.noteDefinitions(info, n)
		switch n := n.(type) {
		case *ast.BranchStmt:
			if n.Tok == token.GOTO {
				u.gotos = append(u.gotos, n)
			}
		case *ast.AssignStmt:
			if _, isFunc := n.Rhs[0].(*ast.FuncLit); isFunc && n.Tok == token.DEFINE && len(n.Lhs) == 1 {
				if v, ok := info.Defs[n.Lhs[0].(*ast.Ident)].(*types.Var); ok {
					u.closures[v] = n
				}
			}
		case *ast.ForStmt:
			for _, v := range freshlySet(info, n) {
				u.setters[v] = append(u.setters[v], n)
			}
		case *ast.Ident:
			if v := localVar(info, n); v != nil {
				u.mention(v, n, stack)
			}
		}
		return true
	})
	return u
}

func (u *usage) mention(v *types.Var, at *ast.Ident, stack []ast.Node) {
	if !slices.ContainsFunc(u.setters[v], func(loop *ast.ForStmt) bool { return within(at.Pos(), loop) }) {
		u.carried[v] = true
	}
	for _, n := range stack {
		if _, isFunc := n.(*ast.FuncLit); isFunc && !within(v.Pos(), n) {
			u.captured[v] = true
		}
	}
}

// freshlySet lists the variables that a for statement sets before anything in it reads them.
func freshlySet(info *types.Info, loop *ast.ForStmt) (vars []*types.Var) {
	init, ok := loop.Init.(*ast.AssignStmt)
	if !ok || init.Tok != token.ASSIGN {
		return nil
	}
	mentions := map[*types.Var]int{}
	for n := range ast.Preorder(init) {
		mentions[localVar(info, n)]++
	}
	for _, target := range init.Lhs {
		if v := localVar(info, target); v != nil && mentions[v] == 1 {
			vars = append(vars, v)
		}
	}
	return vars
}

// localVar returns the local variable that n uses, if it is such an identifier.
func localVar(info *types.Info, n ast.Node) *types.Var {
	if id, ok := n.(*ast.Ident); ok {
		if v, ok := info.Uses[id].(*types.Var); ok && !v.IsField() && v.Kind() != types.PackageVar {
			return v
		}
	}
	return nil
}

// rootVar returns the local variable whose own storage holds e, if there is one.
func rootVar(info *types.Info, e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		if s := info.Selections[e]; s != nil && !s.Indirect() {
			return rootVar(info, e.X)
		}
	case *ast.IndexExpr:
		if mayBeArray(info.TypeOf(e.X)) {
			return rootVar(info, e.X)
		}
	case *ast.Ident:
		return localVar(info, e)
	}
	return nil
}

func mayBeArray(t types.Type) bool {
	return t != nil && anyTerm(t, func(t types.Type) bool { _, ok := t.(*types.Array); return ok })
}

// anyTerm tests the underlying type of t or, for a type parameter, those that its constraint names.
// A constraint that names none is tested as an interface.
func anyTerm(t types.Type, test func(types.Type) bool) bool {
	param, ok := types.Unalias(t).(*types.TypeParam)
	if !ok {
		return test(t.Underlying())
	}
	terms := constraintTerms(param.Constraint())
	return len(terms) == 0 && test(t.Underlying()) || slices.ContainsFunc(terms, test)
}

func constraintTerms(t types.Type) (terms []types.Type) {
	switch t := t.Underlying().(type) {
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			terms = append(terms, constraintTerms(embedded)...)
		}
	case *types.Union:
		for term := range t.Terms() {
			terms = append(terms, constraintTerms(term.Type())...)
		}
	default:
		terms = []types.Type{t}
	}
	return terms
}

// addressOperand returns the expression whose address n takes, in so many words or not.
func addressOperand(info *types.Info, n ast.Node) ast.Expr {
	switch n := n.(type) {
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			return n.X
		}
	case *ast.SliceExpr:
		if mayBeArray(info.TypeOf(n.X)) {
			return n.X
		}
	case *ast.SelectorExpr:
		if s := info.Selections[n]; s != nil && s.Kind() == types.MethodVal {
			if recv := s.Obj().(*types.Func).Signature().Recv(); recv != nil && isPointer(recv.Type()) && !isPointer(s.Recv()) {
				return n.X
			}
		}
	}
	return nil
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// assignmentTargets may include nil and identifiers that are being declared.
func assignmentTargets(n ast.Node) []ast.Expr {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return n.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{n.X}
	case *ast.RangeStmt:
		return []ast.Expr{n.Key, n.Value}
	}
	return nil
}

// findVars sets the loop's Vars, helpers, and its private and defined variables.
func (l *Loop) findVars() {
	info, use := l.fn.pkg.Source.TypesInfo, l.fn.usage
	var free []*types.Var
	seen := map[*types.Var]bool{}
	assigned, replaced := map[*types.Var]bool{}, map[*types.Var]bool{}
	computed := map[*types.Var]bool{} // is given something other than a variable
	var scan func(root ast.Node)
	scan = func(root ast.Node) {
		for n := range ast.Preorder(root) {
			for i, target := range assignmentTargets(n) {
				v := rootVar(info, target)
				assigned[v] = true
				replaced[v] = replaced[v] || !advances(info, n, i)
				computed[v] = computed[v] || !copiesVariable(info, n, i)
			}
			v := localVar(info, n)
			if v == nil || seen[v] || within(v.Pos(), root) {
				continue
			}
			seen[v] = true
			if helper := use.closures[v]; helper != nil && !use.assigned[v] && !use.addressed[v] && l.seesVarsOf(helper) {
				scan(helper)
				l.helpers = append(l.helpers, helper)
			} else {
				free = append(free, v)
			}
		}
	}
	scan(l.Stmt)
	for _, v := range l.takeDefinitions(free) {
		mode := Shared
		switch {
		case use.addressed[v] || isBulky(v.Type(), use.captured[v]):
		case !assigned[v]:
			mode = Read
		case use.captured[v]: // writing it back could add a write that races
		case l.isPrivate(v):
			l.private = append(l.private, v)
			continue
		case !mayHoldPointers(v.Type()):
			mode = Updated
		case !replaced[v]:
			mode = Advanced
		case !computed[v] && isBuffer(v.Type()):
			mode = Exchanged
		}
		l.Vars = append(l.Vars, Var{v, mode})
	}
}

// isPrivate recognises a counter that is declared early, C style, and set anew by each loop that uses it.
func (l *Loop) isPrivate(v *types.Var) bool {
	use := l.fn.usage
	return !use.carried[v] && v.Kind() != types.ResultVar && !slices.ContainsFunc(use.setters[v], func(setter *ast.ForStmt) bool {
		return !l.contains(setter.Pos()) && within(l.Stmt.Pos(), setter)
	})
}

// seesVarsOf reports whether the free variables of a closure or an expression go by the same names at the loop.
func (l *Loop) seesVarsOf(code ast.Node) bool {
	source := l.fn.pkg.Source
	scope := source.Types.Scope().Innermost(l.Stmt.Pos())
	for n := range ast.Preorder(code) {
		if v := localVar(source.TypesInfo, n); v != nil && !within(v.Pos(), code) {
			if _, visible := scope.LookupParent(v.Name(), l.Stmt.Pos()); visible != v {
				return false
			}
		}
	}
	return true
}

// advances reports whether the i'th assignment of n has the form s = s[low:high], or s = s[low:] for a string.
func advances(info *types.Info, n ast.Node, i int) bool {
	assign, ok := n.(*ast.AssignStmt)
	if !ok || assign.Tok != token.ASSIGN || len(assign.Lhs) != len(assign.Rhs) {
		return false
	}
	v := localVar(info, assign.Lhs[i])
	slice, ok := assign.Rhs[i].(*ast.SliceExpr)
	if !ok || v == nil || slice.Slice3 || localVar(info, slice.X) != v {
		return false
	}
	_, isSlice := v.Type().Underlying().(*types.Slice)
	return isSlice || slice.High == nil
}

// isBulky reports whether a variable is better reached in place than copied. Another goroutine may
// own some fields of a captured struct.
func isBulky(t types.Type, captured bool) bool {
	return anyTerm(t, func(t types.Type) bool {
		s, isStruct := t.(*types.Struct)
		if !isStruct {
			return mayBeArray(t)
		}
		const manyFields = 8
		return captured || s.NumFields() > manyFields || anyField(s, func(t types.Type) bool { return isBulky(t, false) })
	})
}

func mayHoldPointers(t types.Type) bool {
	return anyTerm(t, func(t types.Type) bool {
		switch t := t.(type) {
		case *types.Basic:
			return t.Info()&(types.IsNumeric|types.IsBoolean) == 0
		case *types.Array:
			return mayHoldPointers(t.Elem())
		case *types.Struct:
			return anyField(t, mayHoldPointers)
		}
		return true
	})
}

func anyField(s *types.Struct, test func(types.Type) bool) bool {
	for field := range s.Fields() {
		if test(field.Type()) {
			return true
		}
	}
	return false
}
