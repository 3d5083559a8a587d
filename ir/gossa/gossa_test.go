package gossa_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/gossa"
	"github.com/facet/facet/ir/gossa/testdata/semantics"
	"github.com/facet/facet/ir/interp"
)

func load(t *testing.T, config gossa.Config, name string) *gossa.Package {
	t.Helper()
	pkgs, err := gossa.Load(t.Context(), config, "./testdata/"+name)
	require.NoError(t, err)
	require.Empty(t, pkgs[0].Source.Errors)
	return pkgs[0]
}

// outcome is what a call leaves behind.
type outcome struct {
	Memory   []int64
	Result   int64
	Panicked bool
}

func newOutcome() outcome { return outcome{Memory: []int64{3, 1, 4, 1, 5, 9, 2, 6}} }

const length = 6 // of the slice that the functions get; its capacity is larger

func TestLoweredCodeDoesWhatGoDoes(t *testing.T) {
	t.Parallel()
	p := load(t, gossa.Config{}, "semantics")
	values := []int64{0, 1, 2, 3, 5, 6, 7, 8, 9, 39, 64, 256, -1, -128, 1<<32 + 1, math.MaxInt64, math.MinInt64}
	errPanic := errors.New("panic")
	for _, name := range slices.Sorted(maps.Keys(semantics.All)) {
		t.Run(name, func(t *testing.T) {
			m, err := p.Lower(name)
			require.NoError(t, err)
			require.NoError(t, ir.Verify(m))
			machine, err := interp.New(m, interp.Options{Externals: map[string]interp.External{
				"go.panic": func(*interp.Machine, []interp.Value) (interp.Value, error) { return interp.Value{}, errPanic },
			}})
			require.NoError(t, err)
			returned := 0
			for _, a := range values {
				for _, b := range values {
					want, got := newOutcome(), newOutcome()
					func() {
						defer func() { want.Panicked = recover() != nil }()
						want.Result = semantics.All[name](want.Memory[:length], a, b)
						returned++
					}()
					result, err := machine.Call(name, interp.Slice(got.Memory), interp.Int(length), interp.Int(cap(got.Memory)), interp.Int(a), interp.Int(b))
					if got.Panicked = errors.Is(err, errPanic); !got.Panicked {
						require.NoError(t, err, "a=%d b=%d", a, b)
						got.Result = result.Int()
					}
					require.Equal(t, want, got, "a=%d b=%d", a, b)
				}
			}
			assert.Positive(t, returned)
		})
	}
}

func describe(t *testing.T, l *gossa.Loop) string {
	t.Helper()
	err := l.Err
	for _, instance := range l.Instances {
		var nest *gossa.Nest
		if nest, err = instance.Lower(); err == nil {
			require.NoError(t, ir.Verify(nest.Func.Module()))
			assert.Len(t, nest.Params, len(nest.Func.Params))
		}
	}
	if err != nil {
		var refusal *gossa.Unsupported
		require.ErrorAs(t, err, &refusal)
		return refusal.Kind
	}
	require.NotEmpty(t, l.Instances)
	var words []string
	for _, v := range l.Vars {
		words = append(words, v.Object.Name()+":"+[...]string{"read", "updated", "advanced", "shared", "exchanged"}[v.Mode])
	}
	return strings.Join(words, " ")
}

func TestLoopsMatchTheirComments(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/loops/loops.go")
	require.NoError(t, err)
	lines := strings.Split(strings.ReplaceAll(string(text), "\r", ""), "\n")
	p := load(t, gossa.Config{Portable: true}, "loops")
	count := 0
	for _, fn := range p.Funcs {
		for _, l := range fn.Loops {
			at := p.Source.Fset.Position(l.Stmt.Pos())
			_, want, _ := strings.Cut(lines[at.Line-1], "// ")
			assert.Equal(t, want, describe(t, l), at.String())
			if fn.Name == "generic" {
				assert.Equal(t, "[float64] [int8]", fmt.Sprint(l.Instances[0].TypeArgs, l.Instances[1].TypeArgs))
			}
			count++
		}
	}
	assert.Equal(t, strings.Count(string(text), "\tfor "), count)
}

func TestIntHasTheWidthOfTheTarget(t *testing.T) {
	t.Parallel()
	p := load(t, gossa.Config{Env: append(os.Environ(), "GOOS=linux", "GOARCH=386")}, "scale")
	m, err := p.Lower("Scale")
	require.NoError(t, err)
	require.NoError(t, ir.Verify(m))
	assert.Equal(t, ir.FuncType(ir.F64, ir.Ptr, ir.I32, ir.I32, ir.F64), m.Func("Scale").Sig())
	assert.EqualValues(t, 4, m.Layout.SizeOf(ir.Ptr))
	_, err = p.Lower("Missing")
	assert.ErrorContains(t, err, "no function Missing")
}

func TestLoadCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := gossa.Load(ctx, gossa.Config{}, "./testdata/scale")
	assert.ErrorIs(t, err, context.Canceled)
}

// Each round uses its value twice, so there are 2^64 paths from the load.
func TestLongChainBeforeAWritingCall(t *testing.T) {
	t.Parallel()
	path, err := filepath.Abs("testdata/scale/scale.go")
	require.NoError(t, err)
	text := "package scale\nfunc Mix(a, b []int) int {\nx := a[0]\n" + strings.Repeat("x ^= x >> 3\n", 64) + "a[0] = x\nreturn copy(a, b)\n}\n"
	_, err = load(t, gossa.Config{Overlay: map[string][]byte{path: []byte(text)}}, "scale").Lower("Mix")
	assert.NoError(t, err)
}
