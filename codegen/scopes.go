package codegen

import (
	"slices"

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
