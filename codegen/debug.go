package codegen

import (
	"strconv"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/scop"
)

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

// anchor returns an instruction whose position stands for the whole region.
func anchor(s *scop.Scop) *ir.Instr {
	for _, b := range s.Blocks {
		if t := b.Term(); t.Pos.IsValid() {
			return t
		}
	}
	return s.Entry.Term()
}
