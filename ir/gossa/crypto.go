package gossa

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

const staysConstantTime = "is cryptographic, and its time must not depend on data"

// isCryptographic reports whether a package lies in a folder called crypto, or imports crypto/subtle.
func isCryptographic(pkg *types.Package) bool {
	return slices.Contains(strings.Split(pkg.Path(), "/"), "crypto") ||
		slices.ContainsFunc(pkg.Imports(), func(imported *types.Package) bool { return imported.Path() == "crypto/subtle" })
}

// declaringPackage returns nil for a wrapper that go/ssa made up.
func declaringPackage(fn *ssa.Function) *types.Package {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	if fn.Object() == nil {
		return nil
	}
	return fn.Object().Pkg()
}
