// Package jscop reads and writes schedules in JSCoP, the JSON format of Polly.
//
// A file describes a SCoP's context, arrays and statements in isl's notation. Each statement has
// a map to a vector, and instances run in the lexicographic order of their vectors. Fields
// of facet's own hold the version of the format and the rest of a [schedule.Tree]: the kinds of loops,
// register tiles, and all that reshapes the model.
package jscop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/iset"
	"github.com/facet/facet/scop/schedule"
)

// version is that of the files that Export writes. Polly's have none. Version 1 lacks only fields.
const version = 2

type file struct {
	Arrays     []array      `json:"arrays"`
	Context    string       `json:"context"`
	Cuts       []cut        `json:"cuts,omitempty"`
	Version    int          `json:"facet_version,omitempty"`
	Detached   []detachment `json:"detached,omitempty"`
	Forwarded  []string     `json:"forwarded,omitempty"`
	Name       string       `json:"name"`
	Openings   []opening    `json:"openings,omitempty"`
	Otherwise  *file        `json:"otherwise,omitempty"`
	Private    []private    `json:"private,omitempty"`
	Shrunk     []string     `json:"shrunk,omitempty"`
	Splits     []split      `json:"splits,omitempty"`
	Statements []statement  `json:"statements"`
}

type array struct {
	Name  string   `json:"name"`
	Sizes []string `json:"sizes"`
	Type  string   `json:"type"`
}

type statement struct {
	Accesses  []access      `json:"accesses"`
	Domain    string        `json:"domain"`
	Marks     []mark        `json:"marks,omitempty"`
	Name      string        `json:"name"`
	Registers *registerTile `json:"registers,omitempty"`
	Schedule  string        `json:"schedule"`
}

type access struct {
	Kind     string `json:"kind"`
	Relation string `json:"relation"`
}

// A mark gives the kind of the loop over one dimension of a statement's schedule.
type mark struct {
	Dimension int    `json:"dimension"`
	Kind      string `json:"kind"`
	Lanes     int    `json:"lanes,omitempty"`
	MinWork   int64  `json:"min_work,omitempty"`
	Packs     bool   `json:"packs,omitempty"`
	InOrder   bool   `json:"in_order,omitempty"`
}

// FileName returns the name under which Polly would store the SCoP: FUNCTION___%ENTRY---%EXIT.jscop.
// Characters that some system forbids in a file name become underscores.
func FileName(s *scop.Scop) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, s.Func.Name()+"___"+regionName(s)+".jscop")
}

func regionName(s *scop.Scop) string {
	switch {
	case s.Entry == nil:
		return ""
	case s.Exit == nil:
		return "%" + s.Entry.Name + "---FunctionExit"
	}
	return "%" + s.Entry.Name + "---%" + s.Exit.Name
}

// exportSteps bounds the proof that a schedule is for the SCoP that it is exported with.
const exportSteps = 100_000_000

// Export returns the file for s under the given schedule, which need not be legal.
func Export(s *scop.Scop, tree *schedule.Tree) ([]byte, error) {
	f, err := newFile(iset.NewBudget(exportSteps), s, tree)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "   ")
	err = encoder.Encode(f)
	return text.Bytes(), err
}

func newFile(budget *iset.Budget, s *scop.Scop, tree *schedule.Tree) (*file, error) {
	s, err := s.Under(budget, tree)
	if err != nil {
		return nil, err
	}
	if err := deps.CheckCovers(budget, s, tree); err != nil {
		return nil, err
	}
	f := &file{Arrays: []array{}, Context: s.Context.String(), Version: version, Name: regionName(s), Statements: []statement{}}
	f.Forwarded = tree.Forwarded
	f.Shrunk = tree.Shrunk
	for _, d := range tree.Detached {
		f.Detached = append(f.Detached, detachment(d))
	}
	for _, c := range tree.Cuts {
		f.Cuts = append(f.Cuts, cut(c))
	}
	for _, o := range tree.Openings {
		f.Openings = append(f.Openings, opening(o))
	}
	for _, p := range tree.Private {
		f.Private = append(f.Private, private(p))
	}
	for _, cut := range tree.Splits {
		f.Splits = append(f.Splits, split(cut))
	}
	for _, a := range s.Arrays {
		if a.Dims > 0 {
			f.Arrays = append(f.Arrays, array{a.Name, sizes(a), a.Elem.String()})
		}
	}
	vectors, length := make([][]iset.PwAff, len(s.Stmts)), 1
	for i, stmt := range s.Stmts {
		entry := statement{Accesses: []access{}, Domain: stmt.Domain.String(), Name: stmt.Name}
		for _, a := range stmt.Accesses {
			entry.Accesses = append(entry.Accesses, access{kindName(a), a.Relation.String()})
		}
		vectors[i] = entry.flatten(tree.Root, stmt)
		length = max(length, len(vectors[i]))
		f.Statements = append(f.Statements, entry)
	}
	for i, stmt := range s.Stmts {
		f.Statements[i].Schedule = formatVector(s, stmt, padded(vectors[i], length, stmt))
	}
	if tree.Otherwise != nil {
		f.Otherwise, err = newFile(budget, s, tree.Otherwise)
	}
	return f, err
}

// formatVector prints the map from a statement's instances to their times. Where it can, it
// writes each function in place, which is easier to edit than the constraints of a map.
func formatVector(s *scop.Scop, stmt *scop.Stmt, vector []iset.PwAff) string {
	// With all the parameters, every function prints them and the instance alike.
	zero := iset.Constant(iset.SetSpace(s.Params, stmt.Name, stmt.Domain.Dims()), 0)
	head := strings.TrimSuffix(zero.String(), "[(0)] }")
	functions := make([]string, len(vector))
	for i, f := range vector {
		function, alike := strings.CutPrefix(zero.Add(f).String(), head+"[(")
		function, total := strings.CutSuffix(function, ")] }")
		if !alike || !total || f.Pieces() != 1 {
			return iset.MapFromPwAffs(stmt.Domain.Space(), "", vector...).String()
		}
		functions[i] = function
	}
	return head + "[" + strings.Join(functions, ", ") + "] }"
}

// sizes gives each dimension's extent where it is a known constant.
func sizes(a *scop.Array) []string {
	sizes := slices.Repeat([]string{"*"}, a.Dims)
	for dim := a.Indirect + 1; dim < min(a.Dims, len(a.Strides)); dim++ {
		outer, inner := a.Strides[dim-1], a.Strides[dim]
		if outer != nil && inner != nil && outer.Op == scop.ExprConst && inner.Op == scop.ExprConst && inner.Int > 0 {
			sizes[dim] = fmt.Sprint(outer.Int / inner.Int)
		}
	}
	return sizes
}

func kindName(a *scop.Access) string {
	if a.Kind == scop.Read {
		return "read"
	}
	return "write"
}

func padded(vector []iset.PwAff, length int, stmt *scop.Stmt) []iset.PwAff {
	for len(vector) < length {
		vector = append(vector, iset.Constant(stmt.Domain.Space(), 0))
	}
	return vector
}

// flatten returns the loops and the positions in sequences from node down to stmt, and notes what else is
// known of those loops.
func (st *statement) flatten(node schedule.Node, stmt *scop.Stmt) (vector []iset.PwAff) {
	var loops []int // their dimensions
	for slices.Contains(node.Stmts(), stmt.Name) {
		switch n := node.(type) {
		case *schedule.Band:
			for _, loop := range n.Loops {
				loops = append(loops, len(vector))
				// A mark on a constant would not be told from one on a position in a sequence.
				if _, constant := loop.At[stmt.Name].AsConstant(); loop.Kind != schedule.Sequential && !constant {
					st.Marks = append(st.Marks, mark{len(vector), loop.Kind.String(), loop.Lanes, loop.MinWork, loop.Packs, loop.InOrder})
				}
				for _, tile := range loop.Registers {
					if tile.Stmt == stmt.Name {
						st.Registers = exportTile(tile, loops)
					}
				}
				vector = append(vector, loop.At[stmt.Name])
			}
			node = n.Child
		case *schedule.Sequence:
			i := slices.IndexFunc(n.Children, func(child schedule.Node) bool { return slices.Contains(child.Stmts(), stmt.Name) })
			vector = append(vector, iset.Constant(stmt.Domain.Space(), int64(i)))
			node = n.Children[i]
		default:
			return vector
		}
	}
	return nil
}
