package nest

import "regexp"

// Options is detect.Options, which documents the fields and cannot be imported from here. Package
// detect converts one to the other, so the compiler keeps them alike.
type Options struct {
	ProcessUnprofitable bool
	MinPerLoopInsts     int

	OnlyFuncs, IgnoreFuncs []*regexp.Regexp
	OnlyRegion             string
	FullFunctions          bool

	IgnoreAliasing, NoRuntimeAliasChecks, NoUnsignedOperations, NoDifferingElementTypes bool
	AllowNonAffine, NoNonAffineBranches, AllowNonAffineLoops, AllowModRefCalls          bool
	NoErrorBlocks, NoDelinearize, NoInvariantLoadHoisting                               bool

	NoTrackFailures, KeepGoing, Verify bool
	Budget                             float64
}

// steps bounds the work on one region, by default to some tens of milliseconds.
func (o Options) steps() int64 {
	const usual, most = 5_000_000, 1 << 62
	if o.Budget > 0 {
		return int64(min(usual*o.Budget, most))
	}
	return usual
}
