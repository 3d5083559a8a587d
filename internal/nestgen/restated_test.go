package nestgen_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/facet/facet/internal/nestgen"
)

// TestRestatedLoops tries the seeds whose loops divide their counters or exchange their buffers.
func TestRestatedLoops(t *testing.T) {
	ran := map[string]int{}
	first := setting(t, "FACET_NEST_SEED", 0) / 8
	for i := range setting(t, "FACET_NESTS", 40) {
		seed := uint64(8*(first+i) + 7)
		p := nestgen.Generate(seed)
		o := interpret(t, p, configOf(seed).options(t))
		assert.Empty(t, o.fault, "seed %d:\n%s%s", seed, p.C("kernel"), o.details)
		for _, name := range o.transformations {
			if o.generated {
				ran[name]++
			}
		}
	}
	t.Log(ran)
	assert.GreaterOrEqual(t, ran["counter split into loops"], 5)
	assert.GreaterOrEqual(t, ran["unrolled until its buffers are back in place"], 3)
}
