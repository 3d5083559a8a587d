package facet

import (
	"math"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop/detect"
)

// In each function n is public, and key and all that is in memory are secret. None branches on a secret or
// makes an address of one.
const branchFree = `
#include <stdint.h>
#define KERNEL(name) void name(long n, uint64_t key, uint32_t *restrict out, const uint32_t *restrict in)
#define EACH for (long i = 0; i < n; i++) for (long j = 0; j < n; j++)
KERNEL(scan_table) { EACH out[i] |= in[j * n + i] & -(uint32_t)(j == (long)key); }
KERNEL(scan_narrow) { EACH out[i] |= in[j * n + i] & -(uint32_t)((uint32_t)j == (uint32_t)key); }
KERNEL(pad_to_length) { EACH out[j * n + i] = in[j * n + i] & -(uint32_t)(j < (long)key); }
KERNEL(wide_counter) { uint64_t c = key; EACH out[j * n + i] = in[j * n + i] ^ (uint32_t)c++; }
KERNEL(narrow_counter) { uint32_t c = key; EACH out[j * n + i] = in[j * n + i] ^ c++; }
KERNEL(widened_counter) { uint32_t c = key; EACH out[j * n + i] = in[j * n + i] ^ (uint64_t)c++ * 0x9e3779b9 >> 32; }
KERNEL(secret_step) { uint32_t c = 0; EACH { out[j * n + i] = in[j * n + i] ^ c; c += key >> 7; } }
KERNEL(counter_per_row) {
  for (long i = 0; i < n; i++) {
    uint32_t c = key + i;
    for (long j = 0; j < n; j++) out[j * n + i] = c++;
  }
}
KERNEL(counter_in_memory) { uint32_t c = in[0] + in[1]; EACH out[j * n + i] = c++; }
KERNEL(offset_counter) { EACH out[j * n + i] = in[j * n + i] ^ (key + i + j) >> 3; }
KERNEL(lattice) { EACH for (long k = 0; k < n; k++) out[i * n + j] += in[i * n + k] * in[k * n + j]; }
KERNEL(limbs) { EACH out[i + j] += in[i] * in[n + j]; }
KERNEL(swap) { uint32_t m = -(key & 1); EACH { uint32_t d = (out[j * n + i] ^ in[j * n + i]) & m; out[j * n + i] ^= d; } }
`

// traced makes the module's functions report each branch that they take and each address that they access.
func traced(module *ir.Module) {
	trace := module.Declare("trace", ir.FuncType(ir.Void, ir.I64))
	for _, f := range module.Funcs() {
		for _, in := range slices.Collect(f.Instrs()) {
			switch b := ir.BuilderBefore(in); {
			case in.Op == ir.OpCondBr, in.Op == ir.OpSwitch:
				b.Call(trace, b.IntCast(in.Arg(0), ir.I64, false))
			case in.Addr() != nil:
				b.Call(trace, b.Cast(ir.OpPtrToInt, in.Addr(), ir.I64))
			}
		}
	}
}

func TestNoBranchOrAddressDependsOnSecrets(t *testing.T) {
	const n = 20
	machine, err := target.Named("avx2")
	require.NoError(t, err)
	for _, form := range []testkit.Form{testkit.Raw, testkit.O2} {
		module := parse(t, testkit.CompileC(t, branchFree, form))
		names := regexp.MustCompile(`(?m)^KERNEL\((\w+)`).FindAllStringSubmatch(branchFree, -1)
		mustOptimize(t, module, Options{Detect: detect.Options{ProcessUnprofitable: true}, Target: &machine, KeepRuntimeCalls: true})
		traced(module)
		run := func(name string, key int64) (trace []int64) {
			m, err := interp.New(module, interp.Options{Externals: map[string]interp.External{
				"trace": func(_ *interp.Machine, args []interp.Value) (interp.Value, error) {
					trace = append(trace, args[0].Int())
					return interp.Value{}, nil
				},
			}})
			require.NoError(t, err)
			out, in := make([]uint32, n*n), make([]uint32, n*n)
			for i := range in {
				in[i] = uint32(key) + uint32(i)*uint32(key>>32)
			}
			_, err = m.Call(name, interp.Int(n), interp.Int(key), interp.Slice(out), interp.Slice(in))
			require.NoError(t, err)
			assert.Equal(t, 1, m.Returns(name+".facet", true), "%s, %s: the generated code must run for the key %d", name, form, key)
			return trace
		}
		for _, match := range names {
			want := run(match[1], 0)
			for _, key := range []int64{3, -1, math.MaxInt32, math.MaxUint32 - 5, math.MaxInt64, math.MinInt64} {
				assert.True(t, slices.Equal(want, run(match[1], key)), "%s, %s: the key %d shows", match[1], form, key)
			}
		}
	}
}
