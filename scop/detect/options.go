package detect

import (
	"regexp"
	"slices"

	"github.com/facet/facet/ir"
)

// Function attributes that bear on detection.
const (
	// SkipAttribute opts a function out.
	SkipAttribute = "polly.skip.fn"
	// OptimizedAttribute marks a function that was already optimized, and is not searched again.
	OptimizedAttribute = "polly-optimized"
	// CheckedAttribute promises that each load and division of a function is safe once the explicit
	// checks before it have passed, as in Go. They can then be made ahead, whatever other data guards them.
	// A branch on a row's pointer, or on what is stored beside it, counts as a check.
	CheckedAttribute = "facet-checked-memory"
)

// Options steer detection. The zero value gives the defaults.
type Options struct {
	// ProcessUnprofitable accepts regions that are unlikely to gain.
	ProcessUnprofitable bool
	// MinPerLoopInsts makes a single loop with that many instructions profitable. Zero means never.
	MinPerLoopInsts int

	// OnlyFuncs, unless empty, limits the search to functions whose names match one of them.
	OnlyFuncs []*regexp.Regexp
	// IgnoreFuncs leaves out the functions whose names match one of them.
	IgnoreFuncs []*regexp.Regexp
	// OnlyRegion limits the search to regions whose entry block has this in its name.
	OnlyRegion string
	// FullFunctions lets a whole function be a region.
	FullFunctions bool

	// IgnoreAliasing takes arrays with different base pointers to be apart, without a check.
	IgnoreAliasing bool
	// NoRuntimeAliasChecks refuses arrays that are not known to be apart.
	NoRuntimeAliasChecks bool
	// NoUnsignedOperations treats unsigned comparisons, divisions and extensions as not affine.
	NoUnsignedOperations bool
	// NoDifferingElementTypes refuses arrays that are accessed with several types.
	NoDifferingElementTypes bool
	// AllowNonAffine takes a subscript that is not affine to mean any element.
	AllowNonAffine bool
	// NoNonAffineBranches refuses branches on data.
	NoNonAffineBranches bool
	// AllowNonAffineLoops makes an inner loop with unknown bounds part of a statement.
	AllowNonAffineLoops bool
	// AllowModRefCalls accepts calls that only read memory, or write it only through their arguments.
	AllowModRefCalls bool
	// NoErrorBlocks refuses error paths, instead of assuming that they are not taken.
	NoErrorBlocks bool
	// NoDelinearize keeps flat arrays flat, so that a[i*n+j] is not affine.
	NoDelinearize bool
	// NoInvariantLoadHoisting refuses bounds and base pointers that are loaded inside the region.
	NoInvariantLoadHoisting bool

	// NoTrackFailures leaves Result.Rejections empty.
	NoTrackFailures bool
	// KeepGoing reports all the obstacles that one stage of detection finds, not just the first.
	KeepGoing bool
	// Verify detects each region again from fresh analyses, and rejects it if the outcome differs.
	Verify bool
	// Budget scales the limit on the steps spent on one region. Unless it is positive, it means 1.
	Budget float64
}

// excuse says why a function is not searched, or returns "".
func (o Options) excuse(f *ir.Func) string {
	matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(f.Name()) }
	switch {
	case f.Attrs.Has(SkipAttribute):
		return "the function is opted out"
	case f.Attrs.Has("optnone"):
		return "the function is marked optnone; compile it with optimization on"
	case f.Attrs.Has(OptimizedAttribute):
		return "the function was already optimized"
	case len(o.OnlyFuncs) > 0 && !slices.ContainsFunc(o.OnlyFuncs, matches):
		return "the function does not match -only-func"
	case slices.ContainsFunc(o.IgnoreFuncs, matches):
		return "the function matches -ignore-func"
	}
	return ""
}
