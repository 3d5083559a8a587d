package target_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/target"
)

func ExampleNamed() {
	t, _ := target.Named("avx2")
	fmt.Println(t.VectorBits, t.Registers)
	_, err := target.Named("mmx")
	fmt.Println(err)
	// Output:
	// 256 16
	// unknown target "mmx": choose one of scalar, sse2, avx2, avx512, neon
}

func TestForFunc(t *testing.T) {
	for _, c := range []struct{ triple, features, want string }{
		{"x86_64-pc-linux-gnu", "+avx,+avx2,+avx512f", "avx512"},
		{"x86_64-pc-linux-gnu", "+avx,+avx2,-avx512f", "avx2"},
		{"x86_64-pc-linux-gnu", "", "sse2"},
		{"x86_64-pc-linux-gnu", "-sse,-sse2", "scalar"},
		{"arm64-apple-macosx", "", "neon"},
		{"aarch64-unknown-linux-gnu", "-neon", "scalar"},
		{"riscv64-unknown-linux-gnu", "+m", "scalar"},
		{"", "", "sse2"},
	} {
		m := &ir.Module{Triple: c.triple}
		f := m.NewFunc("f", ir.FuncType(ir.Void))
		f.Attrs = f.Attrs.With(ir.Attr{Key: "target-features", Value: c.features, Quoted: true})
		require.Equal(t, c.want, target.ForFunc(f).Name, "%+v", c)
	}
}

func TestAttributesNarrowVectors(t *testing.T) {
	for restraint, bits := range map[ir.Attr]int{
		{Key: "prefer-vector-width", Value: "none"}: 512,
		{Key: "prefer-vector-width", Value: "256"}:  256,
		{Key: "prefer-vector-width", Value: "128"}:  128,
		{Key: "prefer-vector-width", Value: "64"}:   0,
		{Key: "noimplicitfloat"}:                    0,
	} {
		f := ir.NewModule("").NewFunc("f", ir.FuncType(ir.Void))
		f.Attrs = ir.Attrs{{Key: "target-features", Value: "+avx512f"}, restraint}
		require.Equal(t, bits, target.ForFunc(f).VectorBits, restraint)
	}
}
