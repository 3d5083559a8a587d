package suggest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClosest(t *testing.T) {
	names := []string{"o", "licm", "mem2reg", "parallel", "parallel-force", "process-unprofitable"}
	for word, want := range map[string]string{
		"lcim":                   "licm",
		"mem2regs":               "mem2reg",
		"parallle":               "parallel",
		"parallel-forc":          "parallel-force",
		"unprofitable":           "process-unprofitable",
		"x":                      "",
		"":                       "",
		"vectorize":              "",
		strings.Repeat("a", 1e6): "",
	} {
		assert.Equal(t, want, Closest(word, names), "%.20s", word)
	}
}
