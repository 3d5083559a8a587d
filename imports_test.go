package facet

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/facet/facet/internal/testkit"
)

// Without package flag among its imports, the library cannot register a flag.
func TestImportsOnlyTheStandardLibraryAndNoFlags(t *testing.T) {
	imports := strings.Fields(testkit.Go(t, testkit.Root(), nil, "list", "-deps", "."))
	assert.Contains(t, imports, "github.com/facet/facet/codegen")
	for _, path := range imports {
		host, _, _ := strings.Cut(path, "/")
		foreign := strings.Contains(host, ".") && !strings.HasPrefix(path, "github.com/facet/facet")
		assert.False(t, foreign || path == "flag" || path == "runtime/cgo", "facet imports %s", path)
	}
}
