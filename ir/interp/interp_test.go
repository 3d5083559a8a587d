package interp_test

import (
	"encoding/binary"
	"errors"
	"math"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/ir/llvm"
)

func load(t *testing.T, text string, options interp.Options) *interp.Machine {
	t.Helper()
	module, err := llvm.Parse("test.ll", []byte(text))
	require.NoError(t, err)
	m, err := interp.New(module, options)
	require.NoError(t, err)
	return m
}

func call(t *testing.T, m *interp.Machine, name string, args ...interp.Value) interp.Value {
	t.Helper()
	result, err := m.Call(name, args...)
	require.NoError(t, err)
	return result
}

const declarations = `
@fixed = constant i64 1
@wide = global { i8, x86_fp80 } { i8 1, x86_fp80 0xK3FFF8000000000000000 }
@picked = ifunc ptr (), ptr @local
declare ptr @malloc(i64)
declare void @free(ptr)
declare ptr @facet.alloc(i64)
declare void @unknown()
declare void @llvm.lifetime.end.p0(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
define ptr @local() {
  %a = alloca i64
  ret ptr %a
}
`

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		want error
	}{
		"null":           {"store i8 0, ptr null", interp.ErrMemory},
		"before":         {"%a = alloca i64; %b = getelementptr i8, ptr %a, i32 -1; store i8 0, ptr %b", interp.ErrMemory},
		"straddling":     {"%a = alloca [3 x i32]; %v = load <4 x i32>, ptr %a", interp.ErrMemory},
		"after free":     {"%a = call ptr @malloc(i64 8); call void @free(ptr %a); store i8 0, ptr %a", interp.ErrMemory},
		"double free":    {"%a = call ptr @malloc(i64 8); call void @free(ptr %a); call void @free(ptr %a)", interp.ErrMemory},
		"wrong free":     {"%a = call ptr @facet.alloc(i64 8); call void @free(ptr %a)", interp.ErrMemory},
		"after return":   {"%a = call ptr @local(); store i8 0, ptr %a", interp.ErrMemory},
		"after lifetime": {"%a = alloca i8; call void @llvm.lifetime.end.p0(ptr %a); store i8 0, ptr %a", interp.ErrMemory},
		"constant":       {"store i8 0, ptr @fixed", interp.ErrMemory},
		"overlap":        {"%a = alloca i64; %b = getelementptr i8, ptr %a, i32 1; call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %b, i64 2, i1 0)", interp.ErrMemory},
		"zero divisor":   {"%q = urem i32 1, 0", interp.ErrTrap},
		"overflow":       {"%q = sdiv i8 -128, -1", interp.ErrTrap},
		"recursion":      {"call void @f()", interp.ErrTrap},
		"unreachable":    {"unreachable; rest:", interp.ErrTrap},
		"endless":        {"br label %l; l:; br label %l; rest:", interp.ErrSteps},
		"wide overflow":  {"%m = shl i128 1, 127; %q = sdiv i128 %m, -1", interp.ErrTrap},
		"wide lanes":     {"%w = zext <2 x i8> <i8 1, i8 2> to <2 x i128>", interp.ErrUnsupported},
		"ifunc":          {"call ptr @picked()", interp.ErrUnsupported},
		"initializer":    {"br i1 0, label %a, label %b; a:; load i8, ptr @wide; ret void; b:; store i8 0, ptr @wide", interp.ErrUnsupported},
		"undefined":      {"call void @unknown()", interp.ErrUnsupported},
	} {
		t.Run(name, func(t *testing.T) {
			text := declarations + "define void @f() {\n" + strings.ReplaceAll(c.body, ";", "\n") + "\nret void\n}"
			m := load(t, text, interp.Options{MaxSteps: 100_000})
			_, err := m.Call("f")
			require.ErrorIs(t, err, c.want)
			call(t, m, "local")
		})
	}
}

func TestCorners(t *testing.T) {
	const module = `
@table = constant { i8, [3 x i16], [2 x i8] } { i8 undef, [3 x i16] [i16 1, i16 -2, i16 3], [2 x i8] c"ab" }
@sparse = global { i32, [100000000 x i8] } { i32 9, [100000000 x i8] zeroinitializer }
define i32 @variadic(i32 %x, ...) {
  %y = add i32 %x, 5
  ret i32 %y
}
define i32 @f() {
`
	for body, want := range map[string]int64{
		"%r = call i32 (i32, ...) @variadic(i32 1, i32 20, i32 30)": 6,
		"%r = bitcast float 0x7FF4000000000000 to i32":              0x7FA00000,
		"%r = load i32, ptr getelementptr (i8, ptr @table, i64 6)":  'b'<<24 | 'a'<<16 | 3,
		"%r = load i32, ptr @sparse":                                9,
		"%r = zext i8 undef to i32":                                 0xA5,
		"%q = bitcast i128 -1 to fp128; %w = bitcast fp128 %q to <4 x i32>; %r = extractelement <4 x i32> %w, i32 3": -1,
	} {
		m := load(t, module+strings.ReplaceAll(body, ";", "\n")+"\nret i32 %r\n}", interp.Options{})
		require.Equal(t, want, call(t, m, "f").Int(), body)
	}
}

func TestLongChainOfGlobalsNeedsLittleStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	const length = 20_000
	module := ir.NewModule("")
	var head ir.Value = ir.Zero(ir.Ptr)
	for range length {
		head = module.NewGlobal("link", ir.Ptr, head)
	}
	b := module.Define("count", ir.I64, ir.I1)
	at, count := b.Var(head), b.Var(ir.Zero(ir.I64))
	b.While(func() ir.Value { return b.And(b.Param(0), b.ICmp(ir.NE, at.Get(), ir.Zero(ir.Ptr))) }, func() {
		at.Set(b.Load(ir.Ptr, at.Get()))
		count.Set(b.Add(count.Get(), ir.Int(ir.I64, 1)))
	})
	b.Ret(count.Get())
	m, err := interp.New(module, interp.Options{})
	require.NoError(t, err)
	require.EqualValues(t, length, call(t, m, "count", interp.Bool(true)).Int())
}

func TestSlicesOverlapAsInGo(t *testing.T) {
	m := load(t, `
define i64 @distance(ptr %a, ptr %rows) {
  %b = load ptr, ptr %rows
  store i32 7, ptr %b
  %x = ptrtoint ptr %a to i64
  %y = ptrtoint ptr %b to i64
  %d = sub i64 %y, %x
  ret i64 %d
}`, interp.Options{})
	data := make([]int32, 6)
	require.EqualValues(t, -8, call(t, m, "distance", interp.Slice(data[3:]), interp.Rows([][]int32{data[1:4]})).Int())
	require.EqualValues(t, 12, call(t, m, "distance", interp.Slice(data), interp.Table(interp.Slice(data).Offset(12))).Int())
	require.Equal(t, []int32{0, 7, 0, 7, 0, 0}, data)

	_, err := m.Call("distance", interp.Float(1), interp.Int(0))
	require.ErrorContains(t, err, "wrong kind of value for ptr")
}

func TestExternalsParallelLoopsAndCounts(t *testing.T) {
	var seen []int64
	stop := errors.New("stop")
	m := load(t, `
declare void @see(i64)
declare void @facet.parallel_for(ptr, ptr, i64)
define void @body(ptr %context, i64 %i) {
  call void @see(i64 %i)
  ret void
}
define i1 @f(i64 %n) {
  call void @facet.parallel_for(ptr @body, ptr null, i64 %n)
  ret i1 true
}`, interp.Options{ReverseParallel: true, Externals: map[string]interp.External{
		"see": func(_ *interp.Machine, args []interp.Value) (interp.Value, error) {
			if seen = append(seen, args[0].Int()); len(seen) > 3 {
				return interp.Value{}, stop
			}
			return interp.Value{}, nil
		},
	}})
	require.True(t, call(t, m, "f", interp.Int(3)).Bool())
	require.Equal(t, []int64{2, 1, 0}, seen)
	require.Equal(t, []int{3, 3, 1, 0}, []int{m.Calls("body"), m.Calls("see"), m.Returns("f", true), m.Returns("f", false)})
	_, err := m.Call("f", interp.Int(1))
	require.ErrorIs(t, err, stop)
}

func TestMaskedAccessesTouchOnlyTheirLanes(t *testing.T) {
	m := load(t, `
declare <4 x i16> @llvm.masked.load.v4i16.p0(ptr, i32, <4 x i1>, <4 x i16>)
declare void @llvm.masked.store.v4i16.p0(<4 x i16>, ptr, <4 x i1>)
define <4 x i16> @f(ptr %p, i4 %bits) {
  %mask = bitcast i4 %bits to <4 x i1>
  %v = call <4 x i16> @llvm.masked.load.v4i16.p0(ptr %p, i32 2, <4 x i1> %mask, <4 x i16> <i16 -1, i16 -2, i16 -3, i16 -4>)
  %r = shufflevector <4 x i16> %v, <4 x i16> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  call void @llvm.masked.store.v4i16.p0(<4 x i16> %r, ptr %p, <4 x i1> %mask)
  ret <4 x i16> %r
}`, interp.Options{})
	data := []int16{1, 2, 3}
	got := call(t, m, "f", interp.Slice(data), interp.Int(0b0101))
	require.Equal(t, interp.List(interp.Int(-4), interp.Int(3), interp.Int(-2), interp.Int(1)), got)
	require.Equal(t, []int16{-4, 2, -2}, data)
}

func TestFloatFMARoundsOnce(t *testing.T) {
	m := load(t, `
declare float @llvm.fma.f32(float, float, float)
define float @f(float %x, float %y, float %z) {
  %r = call float @llvm.fma.f32(float %x, float %y, float %z)
  ret float %r
}`, interp.Options{})
	// The product lies halfway between two floats, and the addend is too small for a double to keep.
	got := call(t, m, "f", interp.Float(1+0x1p-12), interp.Float(1+0x1p-12), interp.Float(0x1p-90))
	require.Equal(t, math.Float64bits(1+0x1p-11+0x1p-23), math.Float64bits(got.Float()))
}

const program = `
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct pair { char tag; double weight; };
struct big { long a[5]; };
static struct pair pairs[] = {{'a', 1.5}, {'b', -2.25}};
static double *second = &pairs[1].weight;
volatile long seed = -77;
__attribute__((noinline)) struct pair twice(struct pair p) { p.weight *= 2; return p; }
__attribute__((noinline)) long spoil(struct big b) { b.a[seed & 3] = 9; return b.a[3] + b.a[0]; }
int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
int (*volatile indirect)(int) = fib;
int main(void) {
  long n = seed, product;
  struct big b = {{1, 2, 3, 4, 5}};
  printf("%c %g %5.2f %ld", pairs[n & 1].tag, twice(pairs[n & 1]).weight, *second, spoil(b));
  printf(" %ld %d\n", b.a[3], indirect(10));
  printf("%ld %ld %lu %hhd %-4x|\n", n / 5, n % 5, (unsigned long)n >> 3, (int)(n * 5), (unsigned)(n & 255));
  printf("%ld %d\n", (long)((__int128)n * 0x7123456789abcdefL / 1000 >> 20), __builtin_mul_overflow(n, 1L << 60, &product));
  printf("%d %d %d\n", __builtin_popcountl(n), __builtin_clz(-n), (int)__builtin_rotateleft8(n, 3));
  int *heap = calloc(-n, sizeof(int));
  for (int round = 1; round < 4; round++) {
    int scratch[-n * round];
    for (int i = 0; i < -n; i++) scratch[i] = i * i - 300 * round;
    for (int i = 0; i < -n; i++)
      switch (scratch[i] & 7) { case 0: heap[i]++; break; case 5: heap[i] -= abs(scratch[i]); break; default: heap[i] ^= i; }
  }
  heap = realloc(heap, 1000);
  memmove(heap + 1, heap, 200);
  int sum = 0, least = 0;
  for (int i = 0; i < -n; i++) sum += heap[i], least = heap[i] < least ? heap[i] : least;
  free(heap);
  volatile double root = sqrt(n);
  printf("%d %d %d %d %.9g %e\n", sum, least, errno == EDOM, !!isnan(root), sqrtf(-n) / 3, fmin(root, floor(n / 4.0)));
  puts("done");
}`

func TestAgreesWithClang(t *testing.T) {
	want := testkit.Run(t, "", testkit.BuildLLVM(t, testkit.CompileC(t, program, testkit.O1)))
	for _, text := range []string{
		testkit.CompileC(t, program, testkit.RawDebug),
		testkit.CompileC(t, program, testkit.O2, "-fvectorize", "-fslp-vectorize"),
	} {
		var out strings.Builder
		call(t, load(t, text, interp.Options{Stdout: &out}), "main")
		require.Equal(t, want, out.String())
	}
}

func TestLibmAgreesWithC(t *testing.T) {
	source := "#include <math.h>\n#include <stdio.h>\nvolatile double x = 0.625, y = -1.5; volatile long n = -3;\nint main(void) {\n"
	for call := range strings.FieldsSeq(`sqrt(x) cbrt(y) fabs(y) floor(y) ceil(y) trunc(y) round(y) rint(y) exp(x) exp2(x) expm1(x)
		log(x) log2(x) log10(x) log1p(x) logb(x) sin(x) cos(x) tan(x) asin(x) acos(x) atan(x) sinh(x) cosh(x) tanh(x) asinh(x)
		acosh(-y) atanh(x) erf(x) erfc(x) tgamma(x) pow(x,y) atan2(x,y) hypot(x,y) fmod(y,x) remainder(y,x) copysign(x,y) fdim(x,y)
		fmin(x,y) fmax(x,NAN) fma(x,y,x) sqrtf(x) powf(x,2) isnormal(x*1e-310) isnormal(y) !!isinf(y/0) (__int128)n<<70<n`) {
		source += `printf("%s %.10g\n", "` + call + `", (double)(` + call + "));\n"
	}
	text := testkit.CompileC(t, source+"}", testkit.Raw)
	var out strings.Builder
	call(t, load(t, text, interp.Options{Stdout: &out}), "main")
	require.Equal(t, testkit.Run(t, "", testkit.BuildLLVM(t, text)), out.String())
}

func TestGoMathAndResultsInMemory(t *testing.T) {
	m := load(t, `
@results = global [2 x double] zeroinitializer
declare double @math.Max(double, double)
declare double @math.Mod(double, double)
define { ptr, double } @f(double %x, double %y) {
  %greater = call double @math.Max(double %x, double %y)
  %rest = call double @math.Mod(double 7.0, double 4.0)
  store double %rest, ptr @results
  %pair = insertvalue { ptr, double } { ptr @results, double 0.0 }, double %greater, 1
  ret { ptr, double } %pair
}`, interp.Options{})
	pair := call(t, m, "f", interp.Float(math.NaN()), interp.Float(math.Inf(1))).Members()
	require.True(t, math.IsInf(pair[1].Float(), 1), "unlike the built-in max, math.Max prefers infinity to NaN")
	data, err := m.Bytes(pair[0], 8)
	require.NoError(t, err)
	require.Equal(t, math.Float64bits(3), binary.LittleEndian.Uint64(data))
	_, err = m.Bytes(pair[0].Offset(9), 8)
	require.ErrorIs(t, err, interp.ErrMemory)
}
