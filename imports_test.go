package facet

import (
	"cmp"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"

	"github.com/facet/facet/internal/testkit"
)

// Without package flag among its imports, the library cannot register a flag.
func TestImportsOnlyTheStandardLibraryAndSysAndNoFlags(t *testing.T) {
	imports := strings.Fields(testkit.Go(t, testkit.Root(), nil, "list", "-deps", "."))
	assert.Contains(t, imports, "github.com/facet/facet/codegen")
	for _, path := range imports {
		host, _, _ := strings.Cut(path, "/")
		foreign := strings.Contains(host, ".") && !strings.HasPrefix(path, "github.com/facet/facet")
		foreign = foreign && !strings.HasPrefix(path, "golang.org/x/sys/")
		assert.False(t, foreign || path == "flag" || path == "runtime/cgo", "facet imports %s", path)
	}
}

// layers lists the folders from the bottom up. A package imports only from its own layer and those before it.
var layers = [][]string{
	{"internal"},
	{"ir", "internal/flow", "internal/irquery", "internal/mathform", "internal/naming", "internal/pragma", "internal/rounding", "internal/scev", "internal/sym"},
	{"callgraph", "passmgr"},
	{"scop"},
	{"inliner"},
	{"codegen"},
	{"."},
	{"cmd", "examples", "docs"},
}

// testTools are under internal, but are no part of the product.
var testTools = []string{"internal/benchmark", "internal/nestgen", "internal/testkit"}

func TestImportsPointDownTheLayers(t *testing.T) {
	const module = "github.com/facet/facet"
	layerOf := func(path string) int {
		folder := cmp.Or(strings.TrimLeft(strings.TrimPrefix(path, module), "/"), ".")
		top, _, _ := strings.Cut(folder, "/")
		listing := func(name string) int {
			return slices.IndexFunc(layers, func(folders []string) bool { return slices.Contains(folders, name) })
		}
		return max(listing(folder), listing(top))
	}
	listing := testkit.Go(t, testkit.Root(), nil, "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		if slices.Contains(testTools, strings.TrimPrefix(paths[0], module+"/")) {
			continue
		}
		assert.GreaterOrEqual(t, layerOf(paths[0]), 0, "%s is in no layer", paths[0])
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, module) {
				assert.LessOrEqual(t, layerOf(imported), layerOf(paths[0]), "%s imports %s", paths[0], imported)
			}
		}
	}
}

func TestFilesOfThisPackageUseOnlyEarlierOnes(t *testing.T) {
	order := []string{
		"options.go", "report.go", "restraints.go", "pragmas.go", "passkinds.go", "contain.go", "walk.go", "scop.go",
		"search.go", "stages.go", "exchange.go", "install.go", "parts.go", "restate.go", "copies.go", "versions.go", "account.go",
		"pipeline.go", "passes.go", "facet.go", "compile.go", "independence.go", "loops.go",
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, ".")
	require.NoError(t, err)
	pkg := loaded[0]
	require.Len(t, pkg.GoFiles, len(order))
	place := func(pos token.Pos) int { return slices.Index(order, filepath.Base(pkg.Fset.Position(pos).Filename)) }
	for name, object := range pkg.TypesInfo.Uses {
		if object.Pkg() == pkg.Types {
			assert.LessOrEqual(t, place(object.Pos()), place(name.Pos()), "%s uses %s", pkg.Fset.Position(name.Pos()), name.Name)
		}
	}
}
