package gocmd

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/codegen/gosrc"
	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir/gossa"
	"github.com/facet/facet/ir/transform"
)

func TestCodeWithoutBranchesGetsNone(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, t.TempDir(), map[string]string{"go.mod": currentModule, "source.go": `package p

import "math"

func Integers(x, y int64, small int8, n uint8) int64 {
	return x<<n ^ y>>n ^ int64(uint64(x)>>n) ^ int64(small<<n) ^ int64(small>>n) ^ min(x, y) ^ max(x, 7) ^ x/3329 ^ y%12
}

func Floats(x, y float64, z float32) float64 {
	return min(x, y) + float64(max(z, 1)) + math.Abs(x) + math.Copysign(x, y) + float64(int32(y))
}
`})
	pkgs, err := gossa.Load(t.Context(), gossa.Config{Dir: dir}, ".")
	require.NoError(t, err)
	var funcs []gosrc.Func
	for _, name := range []string{"Integers", "Floats"} {
		module, err := pkgs[0].Lower(name)
		require.NoError(t, err)
		transform.Cleanup(module.Func(name))
		funcs = append(funcs, gosrc.Func{IR: module.Func(name)})
	}
	files, err := gosrc.Print(funcs, gosrc.Options{Package: "p", BuiltinMinMax: true})
	require.NoError(t, err)
	writeFiles(t, dir, map[string]string{"printed/printed.go": string(files[0].Data)})
	branch := regexp.MustCompile(`(?m)\)\t(J[A-LN-Z]\w*|B[A-Z]{2}|[CT]BN?Z\w?)\t.*\d$`)
	for _, machine := range []testkit.Machine{"amd64", "arm64"} {
		code := plainGo(t, dir, machine.Env(), "build", "-gcflags=-S", "./...")
		require.Contains(t, code, "m/printed.Integers STEXT")
		assert.Empty(t, branch.FindAllString(code, -1), machine)
	}
}
