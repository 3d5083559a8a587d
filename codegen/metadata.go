package codegen

import (
	"slices"
	"strconv"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
)

// maxScopes bounds the arrays that get alias scopes, whose size is quadratic.
const maxScopes = 48

// aliasScopes tells LLVM what the check proved. The new functions are never inlined, so the claims stay inside one run.
type aliasScopes struct {
	byArray map[*scop.Array]ir.Attachments
	table   ir.Attachments
}

// newAliasScopes returns nil if there are too many arrays.
func newAliasScopes(s *scop.Scop) *aliasScopes {
	arrays := slices.DeleteFunc(slices.Clone(s.Arrays), func(a *scop.Array) bool { return a.Kind != scop.Memory && a.Kind != scop.Temp })
	if len(arrays) > maxScopes {
		return nil
	}
	domain := ir.Field{Node: ir.SelfTuple()}
	scopes := make([]ir.Field, len(arrays))
	for i, a := range arrays {
		scopes[i].Node = ir.SelfTuple(domain, ir.StringField(a.Name))
	}
	result := &aliasScopes{map[*scop.Array]ir.Attachments{}, ir.Attachments{{Kind: "noalias", Node: ir.Tuple(scopes...)}}}
	for i, a := range arrays {
		var others []ir.Field
		for j, b := range arrays {
			if i != j && !slices.Contains(a.InPlace, b) && !slices.Contains(b.InPlace, a) {
				others = append(others, scopes[j])
			}
		}
		result.byArray[a] = ir.Attachments{{Kind: "alias.scope", Node: ir.Tuple(scopes[i])}}
		if len(others) > 0 {
			result.byArray[a] = result.byArray[a].With("noalias", ir.Tuple(others...))
		}
	}
	return result
}

func attach(in *ir.Instr, list ir.Attachments) {
	for _, a := range list {
		in.Metadata = in.Metadata.With(a.Kind, a.Node)
	}
}

func (s *aliasScopes) annotate(in *ir.Instr, a *scop.Access) { attach(in, s.byArray[a.Array]) }

func (s *aliasScopes) annotateTable(in *ir.Instr) { attach(in, s.table) }

// describe gives a new function its own subprogram, if the original has one, and moves the debug locations of its
// instructions there. An instruction without a location gets the region's.
func describe(f *ir.Func, s *scop.Scop) {
	original, fallback := s.Func.Metadata.Get("dbg"), anchor(s)
	if original == nil {
		for in := range f.Instrs() {
			in.Loc = nil
		}
		return
	}
	number := func(key string, n int) ir.Field { return ir.Field{Key: key, Text: strconv.Itoa(n)} }
	file := original.Field("file").Node
	subprogram := &ir.Node{Kind: "DISubprogram", Distinct: true, Fields: []ir.Field{
		{Key: "name", Text: f.Name(), IsString: true}, {Key: "scope", Node: file}, {Key: "file", Node: file},
		number("line", original.Pos().Line),
		{Key: "type", Node: &ir.Node{Kind: "DISubroutineType", Fields: []ir.Field{{Key: "types", Node: ir.Tuple()}}}},
		{Key: "spFlags", Text: "DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized"},
		{Key: "unit", Node: original.Field("unit").Node},
	}}
	f.Metadata = f.Metadata.With("dbg", subprogram)
	moved := map[*ir.Node]*ir.Node{}
	for in := range f.Instrs() {
		loc := in.Loc
		if loc == nil {
			loc = fallback.Loc
		}
		if moved[loc] == nil {
			scope := subprogram
			if from := loc.Field("scope").Node.Field("file").Node; from != nil && from != file {
				scope = &ir.Node{Kind: "DILexicalBlockFile", Fields: []ir.Field{
					{Key: "scope", Node: subprogram}, {Key: "file", Node: from}, number("discriminator", 0),
				}}
			}
			pos := loc.Pos()
			moved[loc] = &ir.Node{Kind: "DILocation", Fields: []ir.Field{number("line", pos.Line), number("column", pos.Col), {Key: "scope", Node: scope}}}
		}
		in.Loc = moved[loc]
	}
}

// locationIn returns a builder's position for new code in the original function, where a call needs a location.
func locationIn(s *scop.Scop) (ir.Pos, *ir.Node) {
	at := anchor(s)
	if subprogram := s.Func.Metadata.Get("dbg"); at.Loc == nil && subprogram != nil {
		return at.Pos, &ir.Node{Kind: "DILocation", Fields: []ir.Field{{Key: "line", Text: "0"}, {Key: "scope", Node: subprogram}}}
	}
	return at.Pos, at.Loc
}

// expectShortLoops tells LLVM not to unroll the original's loops by their run-time trip counts, since that version now
// serves mostly small sizes.
func (r region) expectShortLoops(entry *ir.Block) {
	hint := ir.Field{Node: ir.Tuple(ir.StringField("llvm.loop.unroll.runtime.disable"))}
	ids := map[*ir.Block]*ir.Node{} // by header: all latches of a loop share one
	onPath := map[*ir.Block]bool{}
	var visit func(b *ir.Block)
	visit = func(b *ir.Block) {
		onPath[b] = true
		for _, next := range b.Succs() {
			if backwards, seen := onPath[next]; backwards {
				latch := b.Term()
				if ids[next] == nil {
					ids[next] = ir.SelfTuple(hint)
					if old := latch.Metadata.Get("llvm.loop"); old != nil && len(old.Fields) > 0 {
						ids[next] = ir.SelfTuple(append(slices.Clone(old.Fields[1:]), hint)...)
					}
				}
				latch.Metadata = latch.Metadata.With("llvm.loop", ids[next])
			} else if !seen && r.inside[next] {
				visit(next)
			}
		}
		onPath[b] = false
	}
	visit(entry)
}
