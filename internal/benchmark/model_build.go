package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/facet/facet"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/gossa"
	"github.com/facet/facet/ir/llvm"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/scop/detect"
)

var forced = facet.Options{Detect: detect.Options{ProcessUnprofitable: true}}

// writeFiles puts texts into the scratch folder.
func (s *bench) writeFiles(files map[string]string) error {
	for name, text := range files {
		if err := os.WriteFile(s.path(name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

var cTypes = map[string]string{"float32": "float", "float64": "double", "uint8": "uint8_t", "uint32": "uint32_t", "uint64": "uint64_t"}

// asC translates the few forms that the nests use.
func asC(body string) string {
	for _, rule := range [][2]string{
		{`for (\w+) := range (\w+) \{`, "for (int $1 = 0; $1 < $2; $1++) {"},
		{`if (.*) \{`, "if ($1) {"},
		{`var (\w+) T`, "T $1 = 0"},
		{`(?m)([^{}\n])$`, "$1;"},
	} {
		body = regexp.MustCompile(rule[0]).ReplaceAllString(body, rule[1])
	}
	return body
}

func (s *bench) buildModelC(nests []nest) ([]facet.ScopReport, error) {
	driver, err := os.ReadFile("testdata/model/driver.c")
	if err != nil {
		return nil, err
	}
	source := "#include <stdint.h>\n"
	var declarations, table string
	for _, n := range nests {
		t := cTypes[n.element]
		source += fmt.Sprintf("#define T %s\nvoid SIDE(%s)(T *c, T *a, T *b, uint8_t *on, T **rows, int n, int m, int k) {\n%s\n}\n#undef T\n",
			t, n.name, asC(n.body))
		declarations += fmt.Sprintf("Nest plain_%s, ours_%[1]s;\n", n.name)
		table += fmt.Sprintf("{{plain_%s, ours_%[1]s}, sizeof(%s), fill_%s},\n", n.name, t, n.element)
	}
	err = s.writeFiles(map[string]string{"nests.c": source, "driver.c": string(driver) + declarations + "Pair pairs[] = {\n" + table + "};\n"})
	if err == nil {
		err = build(s.cc("-DSIDE(x)=ours_##x", "-fno-discard-value-names", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm",
			s.path("nests.c"), "-o", s.path("in.ll")))
	}
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(s.path("in.ll"))
	if err != nil {
		return nil, err
	}
	module, err := llvm.Parse("in.ll", text)
	if err != nil {
		return nil, err
	}
	report, err := facet.Optimize(context.Background(), module, forced)
	if err != nil {
		return nil, err
	}
	if err := s.writeFiles(map[string]string{"out.ll": module.String()}); err != nil {
		return nil, err
	}
	return report.Scops, build(s.cc("-DSIDE(x)=plain_##x", "-falign-functions=64", "-falign-loops=64",
		s.path("nests.c"), s.path("out.ll"), s.path("driver.c"), "-o", s.path("model")))
}

func (s *bench) buildModelGo(nests []nest) ([]facet.ScopReport, error) {
	driver, err := os.ReadFile("testdata/model/driver.go")
	if err != nil {
		return nil, err
	}
	source := "package main\n"
	var table string
	for _, n := range nests {
		function := regexp.MustCompile(`\bT\b`).ReplaceAllString("(c, a, b []T, on []uint8, rows [][]T, n, m, k int) {\n"+n.body+"\n}\n", n.element)
		source += fmt.Sprintf("//facet:off\nfunc plain_%s%sfunc ours_%[1]s%[2]s", n.name, function)
		table += fmt.Sprintf("func(n, m, k, percent int) { compare([2]nest[%s]{plain_%s, ours_%[2]s}, n, m, k, percent) },\n", n.element, n.name)
	}
	source += "var pairs = []func(n, m, k, percent int){\n" + table + "}\n"
	if err := s.writeFiles(map[string]string{"go.mod": "module model\n\ngo 1.26\n", "nests.go": source, "driver.go": string(driver)}); err != nil {
		return nil, err
	}
	err = build([]string{s.facet, "go", "-process-unprofitable", "build", "-C", s.scratch, "-ldflags=-funcalign=64", "-o", s.path("model"), "."})
	if err != nil {
		return nil, err
	}
	return s.planGo()
}

// planGo makes again the plans that facet go has made of the outermost loops.
func (s *bench) planGo() (reports []facet.ScopReport, err error) {
	packages, err := gossa.Load(context.Background(), gossa.Config{Dir: s.scratch}, ".")
	if err != nil {
		return nil, err
	}
	machine := target.Go(runtime.GOARCH, true)
	options := forced
	options.Target = &machine
	for _, f := range packages[0].Funcs {
		if !strings.HasPrefix(f.Name, "ours_") {
			continue
		}
		nest, err := f.Loops[0].Instances[0].Lower()
		if err != nil {
			return nil, err
		}
		_, report, err := facet.Kernels(context.Background(), nest.Func.Module(), []*ir.Func{nest.Func}, options)
		if err != nil {
			return nil, err
		}
		reports = append(reports, report.Scops...)
	}
	return reports, nil
}
