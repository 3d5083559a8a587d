package rounding_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/facet/facet/internal/rounding"
	"github.com/facet/facet/internal/testkit"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/llvm"
)

const multiplyAdds = `
float single(float x, float y, float z) { return x * y + z; }
double twofold(double x, double y, double z) { return x * y + z; }
`

func compile(t *testing.T, source string, flags []string) (string, *ir.Module) {
	text := testkit.CompileC(t, source, testkit.O1, flags...)
	module, err := llvm.Parse("in.ll", []byte(text))
	require.NoError(t, err)
	return text, module
}

// The back end must make the same code of the pinned operations as of llvm.fmuladd.
func TestPinAgreesWithTheBackEnd(t *testing.T) {
	const longDouble = "long double wide(long double x, long double y, long double z) { return x * y + z; }"
	for machine, more := range map[string]string{
		"--target=x86_64-linux-gnu":                    longDouble,
		"--target=x86_64-linux-gnu -march=haswell":     longDouble,
		"--target=x86_64-linux-gnu -march=bdver1":      "",
		"--target=i686-linux-gnu -march=haswell":       "",
		"--target=aarch64-linux-gnu":                   longDouble,
		"--target=arm64-apple-macos":                   "",
		"--target=armv7-linux-gnueabihf -mfpu=vfpv3":   "",
		"--target=riscv64-linux-gnu":                   longDouble,
		"--target=riscv32-unknown-elf -march=rv32imaf": "",
		"--target=powerpc64le-linux-gnu":               "",
		"--target=s390x-linux-gnu":                     "",
		"--target=loongarch64-linux-gnu":               longDouble,
		"--target=wasm32":                              longDouble,
	} {
		t.Run(machine, func(t *testing.T) {
			t.Parallel()
			flags := strings.Fields(machine)
			text, module := compile(t, multiplyAdds+more, flags)
			require.Contains(t, text, "@llvm.fmuladd")
			for _, f := range module.Funcs() {
				obstacle, _ := rounding.Obstacle(f)
				require.Nil(t, obstacle)
				rounding.Pin(f)
			}
			assert.NotRegexp(t, `call .*fmuladd`, module.String())
			assemble := func(text string) string {
				return testkit.Run(t, text, testkit.Clang(t), append(flags, "-O1", "-w", "-S", "-x", "ir", "-", "-o", "-")...)
			}
			assert.Equal(t, assemble(text), assemble(module.String()))
		})
	}
}

func TestObstacles(t *testing.T) {
	for machine, want := range map[string]string{
		"--target=i686-linux-gnu -march=i686":        "x87",
		"--target=armv7-linux-gnueabihf -mfpu=vfpv4": "not known",
	} {
		_, module := compile(t, multiplyAdds+"int whole(int x) { return 3 * x; }", strings.Fields(machine))
		_, why := rounding.Obstacle(module.Func("twofold"))
		assert.Contains(t, why, want)
		obstacle, _ := rounding.Obstacle(module.Func("whole"))
		assert.Nil(t, obstacle)
	}
}
