package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out))
	for _, want := range []string{"the inner loop is parallel: false", "breaks the flow dependence", "// threads", "gave the same results"} {
		assert.Contains(t, out.String(), want)
	}
}
