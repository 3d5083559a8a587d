package inliner

import (
	"fmt"

	"github.com/facet/facet/internal/irquery"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/effects"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop/detect"
)

// A verdict says whether a function is worth inlining.
type verdict struct {
	refusal string // empty if it is
	size    int
	stack   int64 // bytes
	loops   bool
	depth   int // of its deepest nest
	// foldable is empty for a function that LLVM inlines in any case.
	foldable paramSet
}

func (v verdict) reason() string {
	switch {
	case v.refusal != "":
		return v.refusal
	case v.loops:
		return "the whole function is a SCoP"
	}
	return "it has no loop and can be part of a SCoP"
}

// verdictOn adds to the verdict on a call's callee what depends on the graph and on the call.
func (in *inliner) verdictOn(m *passmgr.Manager, call *ir.Instr) verdict {
	if m.Graph().Node(call.CalledFunc()).SCC().Recursive() {
		return verdict{refusal: "it is recursive"}
	}
	v := in.verdicts.Must(m, call.CalledFunc())
	if v.refusal == "" {
		if err := checkSite(call); err != nil {
			v.refusal = err.Error()
		}
	}
	if v.refusal == "" && v.foldable.mayBeConstantAt(call) {
		v.refusal = "an argument reaches a mathematical function, which the compiler rounds differently if it is a constant"
	}
	return v
}

func (in *inliner) judge(m *passmgr.Manager, f *ir.Func) (v verdict, _ error) {
	if err := checkCallee(f); err != nil {
		return verdict{refusal: err.Error()}, nil
	}
	v.size = irquery.Size(f.Blocks())
	if v.size > in.MaxCalleeSize {
		v.refusal = fmt.Sprintf("it has %d instructions, and the limit is %d", v.size, in.MaxCalleeSize)
		return v, nil
	}
	v.stack = stackOf(f)
	analyses := detect.Analyses{Dom: passmgr.Dominators.Must(m, f), Loops: passmgr.Loops.Must(m, f)}
	v.loops = len(analyses.Loops.All) > 0
	for _, l := range analyses.Loops.All {
		v.depth = max(v.depth, l.Depth)
	}
	if v.loops || v.size > surelyInlined {
		v.foldable = foldableParams(f)
	}
	options := in.Detect
	if in.Selective {
		if !v.loops && !makesOpaqueCall(f) {
			return v, nil
		}
		// Whether it pays, and whether the user wants it optimized, are questions about the caller.
		options.ProcessUnprofitable, options.OnlyFuncs, options.OnlyRegion = true, nil, ""
	}
	if _, rejection := detect.Whole(f, analyses, options); rejection != nil {
		v.refusal = "it is not a SCoP as a whole: " + rejection.Message
	}
	return v, nil
}

// isOpaque reports whether in is a call that no SCoP can contain, unless on an error path.
func isOpaque(in *ir.Instr) bool {
	if !in.IsCall() || effects.IsMarker(in) {
		return false
	}
	e := effects.Of(in)
	return e.Other.Writes() || e.Hidden.Writes()
}

func makesOpaqueCall(f *ir.Func) bool {
	for in := range f.Instrs() {
		if isOpaque(in) {
			return true
		}
	}
	return false
}

// A siteFilter knows at which calls of one function a SCoP can grow.
type siteFilter struct {
	*inliner
	m         *passmgr.Manager
	f         *ir.Func
	obstacles map[*loops.Loop]string
	inARow    int // calls that were taken for fusion
}

func (s *siteFilter) inLoop(call *ir.Instr) bool {
	return s.InLoop != nil && s.InLoop(s.f) || passmgr.Loops.Must(s.m, s.f).Of(call.Block()) != nil
}

// obstacle says why the loop around call could be no SCoP even with it inlined, or returns "".
func (s *siteFilter) obstacle(call *ir.Instr) string {
	l := passmgr.Loops.Must(s.m, s.f).Of(call.Block())
	if l == nil {
		return ""
	}
	why, known := s.obstacles[l]
	if !known {
		if s.obstacles == nil {
			s.obstacles = map[*loops.Loop]string{}
		}
		why = s.findObstacle(l)
		s.obstacles[l] = why
	}
	return why
}

// maxSearched bounds the blocks of one loop in which an obstacle is sought, or a deep nest would be
// searched in full at every level.
const maxSearched = 256

func (s *siteFilter) findObstacle(l *loops.Loop) string {
	tree := passmgr.Dominators.Must(s.m, s.f)
	for _, b := range l.Blocks()[:min(len(l.Blocks()), maxSearched)] {
		if !tree.Dominates(b, l.Latches[0]) { // it may be an error path
			continue
		}
		for in := range b.Instrs() {
			switch callee := in.CalledFunc(); {
			case !isOpaque(in):
			case callee == nil:
				return "the loop around it also makes an indirect call"
			case callee.IsDecl() || s.verdictOn(s.m, in).refusal != "":
				return "the loop around it also calls " + callee.Name() + ", whose effects are unknown"
			}
		}
	}
	return ""
}
