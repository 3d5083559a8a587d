package transform

import (
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/intrinsic"
)

// scopeDeclarations returns the declarations of alias scopes in l. Such a scope holds for one
// iteration only.
func scopeDeclarations(l *loops.Loop) (declarations []*ir.Instr) {
	for _, b := range l.Blocks() {
		for in := range b.Instrs() {
			if in.Intrinsic() == intrinsic.NoAliasScope {
				declarations = append(declarations, in)
			}
		}
	}
	return declarations
}

// dropScopes takes the accesses of l out of their scopes if l declares any, and returns the
// declarations. One copy of those must stay, because accesses after the loop may still need them.
func dropScopes(l *loops.Loop) []*ir.Instr {
	declarations := scopeDeclarations(l)
	if len(declarations) > 0 {
		for _, b := range l.Blocks() {
			for in := range b.Instrs() {
				forgetScopes(in)
			}
		}
	}
	return declarations
}

func forgetScopes(in *ir.Instr) {
	in.Metadata = in.Metadata.With("alias.scope", nil).With("noalias", nil)
}
