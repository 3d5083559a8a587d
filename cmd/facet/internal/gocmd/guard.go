package gocmd

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/facet/facet/ir/gossa"
)

// An edit replaces text[from:to].
type edit struct {
	from, to int
	text     string
}

func applyEdits(text []byte, edits []edit) []byte {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var out bytes.Buffer
	done := 0
	for _, e := range edits {
		out.Write(text[done:e.from])
		out.WriteString(e.text)
		done = e.to
	}
	out.Write(text[done:])
	return out.Bytes()
}

// filePosition returns where pos stands in the user's file. For a file that cgo has rewritten, that
// is what its line directives say; any other's directives are ignored.
func filePosition(p *gossa.Package, pos token.Pos) token.Position {
	at := p.Source.Fset.PositionFor(pos, false)
	if !slices.Contains(p.Source.GoFiles, at.Filename) {
		return p.Source.Fset.Position(pos)
	}
	return at
}

func (s *site) position() token.Position { return filePosition(s.fn.pkg, s.loop.Stmt.Pos()) }

// checkPlace refuses a loop in an argument of a C function that cgo has moved into a variable of its
// own. No line directive says where such a loop was.
func (j *job) checkPlace(l *gossa.Loop) (err error) {
	isCgos := func(e ast.Expr) bool { id, ok := e.(*ast.Ident); return ok && strings.HasPrefix(id.Name, "_cgo") }
	ast.Inspect(fileAt(j.fn.pkg, l.Stmt.Pos()), func(n ast.Node) bool {
		if n == nil || n.Pos() > l.Stmt.Pos() || n.End() < l.Stmt.End() {
			return false
		}
		assignment, isAssignment := n.(*ast.AssignStmt)
		spec, isSpec := n.(*ast.ValueSpec)
		if isAssignment && isCgos(assignment.Lhs[0]) || isSpec && isCgos(spec.Names[0]) {
			err = j.refusal(l, "Call", "the loop is inside an argument of a C function")
		}
		return true
	})
	return err
}

// A placedGuard is the text around a loop, which is known by its place among the declarations of its file, and among the loops
// of that declaration. Edits elsewhere do not move it.
type placedGuard struct {
	Decl, Loop    int
	Before, After string
}

// eachLoop visits the statements of a file that a guard may go around.
func eachLoop(path string, text []byte, visit func(place placedGuard, start, end token.Position)) error {
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, path, text, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	for i, decl := range syntax.Decls {
		place := placedGuard{Decl: i}
		for n := range ast.Preorder(decl) {
			switch n.(type) {
			case *ast.ForStmt, *ast.RangeStmt, *ast.LabeledStmt:
				visit(place, fset.PositionFor(n.Pos(), false), fset.PositionFor(n.End(), false))
				place.Loop++
			}
		}
	}
	return nil
}

// placeGuards returns the guards of the sites that lie in a file.
func (w writer) placeGuards(path string, text []byte, sites []*site) (guards []placedGuard, err error) {
	left := map[[2]int]*site{}
	for _, s := range sites {
		if at := s.position(); at.Filename == path {
			left[[2]int{at.Line, at.Column}] = s
		}
	}
	if len(left) == 0 {
		return nil, nil
	}
	err = eachLoop(path, text, func(g placedGuard, start, _ token.Position) {
		if s := left[[2]int{start.Line, start.Column}]; s != nil {
			g.Before, g.After = w.guard(s)
			guards = append(guards, g)
		}
	})
	if err == nil && len(guards) < len(left) {
		err = fmt.Errorf("%s: a loop has moved since it was loaded", path)
	}
	return guards, err
}

// guardFile returns the text of a file with its guards. Lines keep their numbers.
func guardFile(path string, text []byte, guards []placedGuard, trimPath bool) ([]byte, error) {
	var edits []edit
	err := eachLoop(path, text, func(place placedGuard, start, end token.Position) {
		if len(guards) > 0 && guards[0].Decl == place.Decl && guards[0].Loop == place.Loop {
			edits = append(edits, edit{start.Offset, start.Offset, guards[0].Before}, edit{end.Offset, end.Offset, guards[0].After})
			guards = guards[1:]
		}
	})
	if text = applyEdits(text, edits); trimPath || err != nil {
		return text, err
	}
	// The directive makes go vet name the user's file. A byte order mark may stand only at the start.
	return append([]byte("//line "+path+":1:1\n"), bytes.TrimPrefix(text, []byte("\uFEFF"))...), nil
}

// guard returns what goes before and after a loop:
//
//	{ done := false; if big(n) { v0, v1 := n, sum; done = loop(&v0, &v1); sum = v1 }; if !done { LOOP } }
//
// The copies keep the user's variables in registers, which taking their addresses would not.
func (w writer) guard(s *site) (before, after string) {
	var args, copies, originals, updates []string
	for _, param := range typeParams(s.fn) {
		args = append(args, fmt.Sprintf("(*%s)(nil)", param.Obj().Name()))
	}
	for i, v := range s.loop.Vars {
		name := v.Object.Name()
		copied := fmt.Sprint("$v", i)
		if v.Mode == gossa.Shared {
			args = append(args, "&"+name)
			continue
		}
		args = append(args, "&"+copied)
		copies = append(copies, copied)
		originals = append(originals, name)
		if v.Mode != gossa.Read && v.Mode != gossa.Exchanged {
			updates = append(updates, fmt.Sprintf("; %s = %s", name, copied))
		}
	}
	// The guard moves the pointers itself, so that the compiler knows where they go.
	for _, i := range s.exchanged() {
		origin := fmt.Sprint("$from", i)
		args = append(args, "&"+origin)
		copies = append(copies, origin)
		originals = append(originals, fmt.Sprint(i))
		for _, j := range s.exchanged() {
			if v := s.loop.Vars[i].Object; j != i && types.Identical(v.Type(), s.loop.Vars[j].Object.Type()) {
				updates = append(updates, fmt.Sprintf("; if %s == %d { %s = $v%[2]d }", origin, j, v.Name()))
			}
		}
	}
	attempt := fmt.Sprintf("$done = $loop%d(%s)%s", s.number, strings.Join(args, ", "), strings.Join(updates, ""))
	if copies != nil {
		attempt = fmt.Sprintf("%s := %s; %s", strings.Join(copies, ", "), strings.Join(originals, ", "), attempt)
	}
	attempt = "{ " + attempt + " }"
	if w.monitor {
		return w.expand("{ $done := false; $began := $now(); " + attempt + "; if !$done { "),
			w.expand(" }; " + s.countCall() + " }")
	}
	if test := s.sizeTest(); test != nil {
		attempt = "if " + test.call + " " + attempt
	}
	if s.fn.mayBeInlined() && !s.fn.hasLiteral() && s.fn.lookup("bool", s.loop.Stmt.Pos()) == types.Universe.Lookup("bool") {
		return w.expand("if !$try(func() bool { $done := false; " + attempt + "; return $done }) { "), " }"
	}
	return w.expand("{ $done := false; " + attempt + "; if !$done { "), " } }"
}

// exchanged lists the indices of the variables that the loop only exchanges.
func (s *site) exchanged() (indices []int) {
	for i, v := range s.loop.Vars {
		if v.Mode == gossa.Exchanged {
			indices = append(indices, i)
		}
	}
	return indices
}

// hasLiteral reports whether the function has closures, which one more would renumber in stack traces.
func (fn function) hasLiteral() bool {
	for n := range ast.Preorder(fn.Decl) {
		if _, ok := n.(*ast.FuncLit); ok {
			return true
		}
	}
	return false
}

// mayBeInlined guesses whether the Go compiler inlines the function as the user wrote it. A plain
// guard would end that, and slow down calls on tiny data. But the compiler charges a small fixed
// price for a closure and for calling a parameter, and later inlines both.
func (fn function) mayBeInlined() bool {
	if fn.Decl == nil {
		return false
	}
	const budget = 100 // the compiler's is 80, in nodes of a tree that is a little smaller
	nodes := 0
	for range ast.Preorder(fn.Decl.Body) {
		nodes++
	}
	return nodes <= budget
}
