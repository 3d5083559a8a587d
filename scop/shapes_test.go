package scop_test

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
)

func runMain(t *testing.T, m *ir.Module) (string, *interp.Machine) {
	t.Helper()
	var output strings.Builder
	machine, err := interp.New(m, interp.Options{MaxSteps: 1e9, Stdout: &output})
	require.NoError(t, err)
	_, err = machine.Call("main")
	require.NoError(t, err)
	return output.String(), machine
}

func TestShapesAreModelledWholeAndKeepTheirResults(t *testing.T) {
	source, err := os.ReadFile("testdata/shapes.c")
	require.NoError(t, err)
	kernels := regexp.MustCompile(`(?m)^KERNEL\((\d), (\w+)\)`).FindAllStringSubmatch(string(source), -1)
	require.NotEmpty(t, kernels)
	for _, form := range forms {
		t.Run(form.name, func(t *testing.T) {
			text := form.compile(t, string(source))
			module, generated := form.parse(t, text), map[string][]string{}
			for _, kernel := range kernels {
				scops, rejections := models(module.Func(kernel[2]), forced)
				assert.Empty(t, rejections, kernel[2])
				if assert.Len(t, scops, 1, kernel[2]) {
					assert.Equal(t, kernel[1], strconv.Itoa(scops[0].Depth), kernel[2])
				}
				generated[kernel[2]] = regenerate(t, scops)
			}
			want, _ := runMain(t, parse(t, text))
			got, machine := runMain(t, module)
			assert.Equal(t, want, got)
			for kernel, names := range generated {
				for _, name := range names {
					assert.GreaterOrEqual(t, machine.Returns(name, true), 2, "runs of the code for %s", kernel)
				}
			}
		})
	}
}
