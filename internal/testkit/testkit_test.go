package testkit_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
)

func TestEveryFormCompilesAndRuns(t *testing.T) {
	const source = "#include <stdio.h>\nint main(void) { int x = 6; printf(\"%d\", x * 7); }"
	for _, form := range testkit.Forms() {
		text := testkit.CompileC(t, source, form)
		testkit.VerifyLLVM(t, text)
		require.Equal(t, "42", testkit.Run(t, "", testkit.BuildLLVM(t, text)), form)
	}
}

func TestPathsLeadIntoTestdata(t *testing.T) {
	require.FileExists(t, testkit.Testdata("harness.h"))
	require.Contains(t, testkit.Glob(t, "c-kernels/*.c"), testkit.Testdata("c-kernels", "matmul.c"))
}
