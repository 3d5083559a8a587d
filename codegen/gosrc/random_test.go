package gosrc_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/codegen/gosrc"
	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the seed of the first random function")
	functions = flag.Uint64("functions", 30, "how many random functions to try")
)

// randomInput has two quarters of integers, one of floats and one of doubles.
func randomInput() []byte {
	g := &generator{Rand: rand.New(rand.NewPCG(*firstSeed, 2))}
	var data []byte
	for len(data) < inputBytes/2 {
		data = binary.LittleEndian.AppendUint64(data, oneOf(g, uint64(g.number()), g.Uint64()))
	}
	for len(data) < inputBytes*3/4 {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(g.float())))
	}
	for len(data) < inputBytes {
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(g.float()))
	}
	return data
}

func TestRandomCodeAgreesWithTheInterpreter(t *testing.T) {
	t.Parallel()
	module, input := ir.NewModule("random"), randomInput()
	var funcs []gosrc.Func
	var generated []*generator
	var calls strings.Builder
	for seed := *firstSeed; seed < *firstSeed+*functions; seed++ {
		g := generate(module, fmt.Sprint("seed", seed), seed)
		require.NoError(t, g.Err())
		generated, funcs = append(generated, g), append(funcs, gosrc.Func{IR: g.Func()})
		fmt.Fprintf(&calls, "run(seed%d, %d)\n", seed, len(g.stores)*trips*slotBytes)
	}
	require.NoError(t, ir.Verify(module))
	dir, files := build(t, funcs, gosrc.Options{}, fmt.Sprintf(`
		import ("os"; "unsafe")
		var input = []byte(%q)
		func run(f func(in, out unsafe.Pointer, trips int64), size int) {
			out := make([]byte, size)
			f(unsafe.Pointer(&input[0]), unsafe.Pointer(&out[0]), %d)
			os.Stdout.Write(out)
		}
		func main() { %s }`, input, trips, &calls))
	require.False(t, strings.Contains(files["facet_amd64.go"], "_0 = "), "some vector code did not become assembly")
	testkit.Go(t, dir, nil, "vet", ".")

	machine, err := interp.New(module, interp.Options{})
	require.NoError(t, err)
	for _, tags := range []string{"", "purego"} {
		output := []byte(testkit.Go(t, dir, nil, "run", "-tags="+tags, "."))
		for _, g := range generated {
			want := make([]byte, len(g.stores)*trips*slotBytes)
			_, err := machine.Call(g.Func().Name(), interp.Slice(input), interp.Slice(want), interp.Int(trips))
			require.NoError(t, err)
			g.compare(t, tags, want, output)
			output = output[len(want):]
		}
	}
}

// compare reports the first stored value that differs.
func (g *generator) compare(t *testing.T, tags string, want, got []byte) {
	t.Helper()
	for trip := range trips {
		for i, v := range g.stores {
			at := (i*trips + trip) * slotBytes
			if want, got := want[at:at+slotBytes], got[at:at+slotBytes]; !bytes.Equal(want, got) {
				t.Errorf("%s, tags %q, trip %d: %v\nwant %x\n got %x", g.Func().Name(), tags, trip, v, want, got)
				return
			}
		}
	}
}

// build writes a module with the printed functions and the rest of a main package, and returns its folder and files.
// Its language version is old, and it redeclares names as real packages do.
func build(t *testing.T, funcs []gosrc.Func, options gosrc.Options, main string) (string, map[string]string) {
	t.Helper()
	options.Package = "main"
	printed, err := gosrc.Print(funcs, options)
	require.NoError(t, err)
	files := map[string]string{
		"go.mod":  "module test\n\ngo 1.12\n",
		"main.go": "package main\n" + main + "\nvar min, max, copy, cap, math, bits, sync int\n",
	}
	for _, file := range printed {
		files[file.Name] = string(file.Data)
	}
	return testkit.WriteFiles(t, files), files
}
