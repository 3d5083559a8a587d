package intrinsic

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachNameLeadsBackToItsID(t *testing.T) {
	for id := Other; int(id) < len(table); id++ {
		assert.Equal(t, id, Of("llvm."+id.String()))
		assert.Equal(t, id, Of("llvm."+id.String()+".p0.v4f64"))
		assert.True(t, id.IsModelled() || !id.Has(Pure|Lanewise|Reads|Writes|Anchored), "%s needs forms", id)
	}
}
