package cc

import (
	"slices"

	"github.com/facet/facet"
	"github.com/facet/facet/ir/target"
)

// Restraints are what a command line forbids without leaving a clear trace in the IR.
type Restraints struct {
	Scalar, Freestanding, KeepRolled bool
}

// restraints returns those on j, which the driver made of args.
func (j job) restraints(args []string) Restraints {
	given := func(options ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(options, arg) })
	}
	// At -O1 clang neither vectorizes nor unrolls, although nobody has forbidden it.
	modest := j.level() == "-O1"
	noLibc := given("-nostdlib", "--no-standard-libraries", "-nodefaultlibs", "-nolibc") && !given("-lc")
	return Restraints{
		Scalar:       !slices.Contains(j, "-vectorize-loops") && (!modest || given("-fno-vectorize", "-fno-tree-vectorize")),
		Freestanding: noLibc || slices.Contains(j, "-ffreestanding"),
		KeepRolled:   !modest || slices.Contains(j, "-fno-unroll-loops"),
	}
}

// Apply returns options that keep to r. A target that the options name stands.
func (r Restraints) Apply(options facet.Options) facet.Options {
	if r.Scalar && options.Target == nil {
		scalar, _ := target.Named("scalar") // a known name
		options.Target = &scalar
	}
	options.Freestanding = options.Freestanding || r.Freestanding
	options.KeepRolled = options.KeepRolled || r.KeepRolled
	return options
}
