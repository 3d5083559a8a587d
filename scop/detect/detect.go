// Package detect finds the static control parts of a function: the largest regions whose loop
// bounds and subscripts are affine, given assumptions that can be checked before they run.
// For every other loop it says what is in the way.
package detect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/scop/internal/nest"
	"github.com/facet/facet/scop/rules"
)

// Analyses are results that the caller may already have. Nil fields are computed.
type Analyses struct {
	Dom   *dom.Tree
	Loops *loops.Forest
}

// A Region is a valid static control part. It describes the function as it was when it was found.
type Region struct {
	Func *ir.Func
	// Exit is the first block after the region, or nil for a whole function.
	Entry, Exit *ir.Block
	// Blocks starts with Entry, and includes the error blocks to which nothing else leads.
	Blocks []*ir.Block
	// Loops has outer loops before inner ones.
	Loops []*loops.Loop
	Depth int
	// In one of [Region.Versions], Guesses has the constants that it takes some values for, and Version says so in words.
	Guesses map[ir.Value]int64
	Version string

	nest *nest.Nest
}

// Description returns what package scop builds the model from. It is of no use to other packages.
func (r *Region) Description() *nest.Nest { return r.nest }

// Versions describes the region anew for the values that some of its integers usually have: steps of one, as in y[i*step],
// three or four channels, windows of 2, 3 and 5, and groups of 32 or 64. The likeliest comes first.
func (r *Region) Versions() (versions []*Region) {
	for _, version := range r.nest.Versions() {
		outline, ok := r.nest.Func.Between(r.Entry, r.Exit)
		if !ok {
			break
		}
		special := *r
		special.Version = version.Name
		special.Guesses = version.Guesses
		if special.nest, _ = version.Describe(r.nest.Func, outline); special.nest != nil {
			versions = append(versions, &special)
		}
	}
	return versions
}

// String returns "entry => exit".
func (r *Region) String() string {
	exit := "FunctionExit"
	if r.Exit != nil {
		exit = blockName(r.Exit)
	}
	return blockName(r.Entry) + " => " + exit
}

func blockName(b *ir.Block) string {
	if b.Name == "" || b.Name[0] >= '0' && b.Name[0] <= '9' {
		return b.String()
	}
	return b.Name
}

// Pos returns the position of the first loop, or else of the function.
func (r *Region) Pos() ir.Pos {
	if len(r.Loops) > 0 {
		return r.Loops[0].Pos()
	}
	return r.Func.Pos
}

// A Result holds the regions of a function, which do not overlap, in program order.
// Each loop is in one of them, or is named by a rejection.
type Result struct {
	Func       *ir.Func
	Regions    []*Region
	Rejections []*Rejection

	detector     *detector
	unprofitable []*Region
}

// Find returns the maximal regions of a function.
func Find(f *ir.Func, a Analyses, o Options) *Result {
	if rejection := unfinished(f); rejection != nil {
		return &Result{Func: f, Rejections: []*Rejection{rejection}}
	}
	if f.IsDecl() {
		return &Result{Func: f}
	}
	d := newDetector(f, a, o)
	s := d.newSearch(nil)
	if why := excuse(f, o); why != "" {
		s.blame(d.Loops.All, []*Rejection{{Kind: rules.Skipped, Pos: f.Pos, Message: why}})
	} else if !o.FullFunctions || !s.offer(s.try(d.Whole())) {
		s.run(d.Loops.Order())
	}
	return s.finish(d.Loops.All)
}

func unfinished(f *ir.Func) *Rejection {
	if err := ir.CheckFinished(f); err != nil {
		return &Rejection{Kind: rules.Unverified, Message: err.Error()}
	}
	return nil
}

// Inside returns the maximal regions that have only some of the loops of one that turned out to
// be of no use. Call it before the function changes. Loops that are valid but in none of those
// regions get no rejection, since the caller's reason stands for them.
func (r *Result) Inside(outer *Region) *Result {
	if r.detector == nil {
		return &Result{Func: r.Func}
	}
	s := r.detector.newSearch(outer)
	s.run(outer.nest.Region.Blocks)
	return s.finish(outer.Loops)
}

// Whole checks a whole function, which may have any number of returns and need have no loop.
func Whole(f *ir.Func, a Analyses, o Options) (*Region, *Rejection) {
	if rejection := unfinished(f); rejection != nil {
		return nil, rejection
	}
	if f.IsDecl() {
		return nil, &Rejection{Kind: rules.Skipped, Pos: f.Pos, Message: "the function has no body"}
	}
	d := newDetector(f, a, o)
	if why := excuse(f, o); why != "" {
		return nil, &Rejection{Kind: rules.Skipped, Pos: f.Pos, Message: why, Loops: d.Loops.All}
	}
	return d.checkOnly(d.Whole())
}

// Between checks the region from entry up to exit, whatever the function's attributes say.
// A nil exit stands for the end of the function.
func Between(f *ir.Func, a Analyses, o Options, entry, exit *ir.Block) (*Region, *Rejection) {
	if rejection := unfinished(f); rejection != nil {
		return nil, rejection
	}
	if entry != nil && entry.Func() == f {
		d := newDetector(f, a, o)
		if r, ok := d.between(entry, exit); ok {
			return d.checkOnly(r)
		}
	}
	return nil, &Rejection{Kind: rules.Entry, Pos: f.Pos, Message: "these blocks do not bound a region with one entry and one exit"}
}

// String lists the regions as print<polly-detect> does.
func (r *Result) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Detected Scops in Function %s\n", r.Func.Name())
	for _, region := range r.Regions {
		fmt.Fprintf(&text, "Valid Region for Scop: %v\n", region)
	}
	return text.String() + "\n"
}

// Report says where in the source each region starts and ends.
func (r *Result) Report() string {
	var text strings.Builder
	for _, region := range r.Regions {
		first := region.Pos()
		last := first
		for _, b := range region.Blocks {
			for in := range b.Instrs() {
				if in.Pos.File == last.File && in.Pos.Line > last.Line {
					last = in.Pos
				}
			}
		}
		fmt.Fprintf(&text, "facet detected an optimizable loop region (scop) in function '%s'\n%s:%d: Start of scop\n%s:%d: End of scop\n",
			r.Func.Name(), first.File, first.Line, last.File, last.Line)
	}
	return text.String()
}

// Statistics counts the regions and their loops, in all and for the profitable ones.
func (r *Result) Statistics() map[string]int {
	counts := map[string]int{}
	count := func(prefix string, region *Region) {
		counts[prefix+"scops"]++
		counts[prefix+"loops-in-scops"] += len(region.Loops)
		counts[prefix+"max-loops-in-scop"] = max(counts[prefix+"max-loops-in-scop"], len(region.Loops))
		counts[fmt.Sprintf("%sscops-of-depth-%d", prefix, region.Depth)]++
	}
	for _, region := range slices.Concat(r.Regions, r.unprofitable) {
		count("detect.", region)
	}
	for _, region := range r.Regions {
		count("detect.profitable-", region)
	}
	if r.detector != nil && len(r.detector.Loops.All) > 0 {
		counts["detect.loops"] = len(r.detector.Loops.All)
	}
	return counts
}
