// Package pragma reads what a programmer has told the compiler to do with a loop.
package pragma

import (
	"strings"

	"github.com/facet/facet/ir/analysis/loops"
)

// The directives that get a treatment of their own.
const (
	NoUnroll   = "unroll.disable"
	Unroll     = "unroll.enable"
	UnrollFull = "unroll.full"
)

// Of returns the directives of a loop by LLVM's names less "llvm.loop.", such as "vectorize.width". It leaves out the
// facts that are kept beside them, and the notes that LLVM's passes make for each other.
func Of(l *loops.Loop) (names []string) {
	for _, latch := range l.Latches {
		id := latch.Term().Metadata.Get("llvm.loop")
		if id == nil {
			continue
		}
		for _, field := range id.Fields {
			if name := strings.TrimPrefix(field.Node.At(0).Text, "llvm.loop."); isDirective(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func isDirective(name string) bool {
	switch subject, _, _ := strings.Cut(name, "."); subject {
	case "vectorize", "interleave", "unroll_and_jam", "distribute", "pipeline", "disable_nonforced":
		return true
	case "unroll":
		return name != "unroll.runtime.disable"
	}
	return false
}
