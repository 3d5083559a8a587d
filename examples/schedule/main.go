// Schedule writes a schedule by hand. It builds a smoothing loop, asks about its dependences, is
// refused an illegal tiling, makes it legal by skewing, and runs the code that results.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"github.com/facet/facet/codegen"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/interp"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/ir/transform"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/deps"
	"github.com/facet/facet/scop/detect"
	"github.com/facet/facet/scop/schedule"
)

// build defines smooth(steps, n, a): steps times, for x from 1 to n-1, a[x] = (a[x-1] + a[x+1]) / 2.
func build(m *ir.Module) (*ir.Func, error) {
	b := m.Define("smooth", ir.Void, ir.I64, ir.I64, ir.Ptr)
	f := b.Func()
	f.Params[0].Name, f.Params[1].Name, f.Params[2].Name = "steps", "n", "a"
	a, one := b.Array(ir.F64, b.Param(2)), ir.Int(ir.I64, 1)
	b.For(ir.Int(ir.I64, 0), b.Param(0), func(ir.Value) {
		b.For(one, b.Param(1), func(x ir.Value) {
			sum := b.FAdd(a.Get(b.SubNSW(x, one)), a.Get(b.AddNSW(x, one)))
			a.Set(b.FMul(sum, ir.Float(ir.F64, 0.5)), x)
		})
	})
	b.Ret(nil)
	return f, b.Err()
}

// model returns the function's first SCoP.
func model(f *ir.Func) (*scop.Scop, error) {
	transform.Cleanup(f)
	found := detect.Find(f, detect.Analyses{}, detect.Options{ProcessUnprofitable: true})
	if len(found.Regions) == 0 {
		return nil, fmt.Errorf("no SCoP: %v", found.Rejections)
	}
	return scop.Build(nil, found.Regions[0])
}

func reschedule(out io.Writer, s *scop.Scop) (*schedule.Tree, error) {
	dependences, err := deps.Compute(nil, s)
	if err != nil {
		return nil, err
	}
	stmt := s.Stmts[0].Name
	inner, err := dependences.Loop(nil, s.Schedule, stmt, 1)
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(out, "the inner loop is parallel:", inner.IsParallel())
	for _, carried := range inner.Carried {
		fmt.Fprintf(out, "it carries a dependence of kind %s, at distance %d\n", carried.Dependence.Kind, carried.Range.Min)
	}

	_, err = dependences.Apply(nil, s.Schedule, schedule.Tile(stmt, 0, 4, 4))
	fmt.Fprintln(out, err)

	return dependences.Apply(nil, s.Schedule,
		schedule.Skew(stmt, 1, 0, 1), // x + t never decreases along a dependence
		schedule.Tile(stmt, 0, 4, 4),
		schedule.Skew(stmt, 0, 1, 1), // tiles on one diagonal are independent
		schedule.Parallelize(stmt, 1),
	)
}

// smoothed runs the function on some data, and counts the runs of the generated code.
func smoothed(m *ir.Module) (a []float64, fast int, err error) {
	machine, err := interp.New(m, interp.Options{})
	if err != nil {
		return nil, 0, err
	}
	for x := range 40 {
		a = append(a, float64(x*x%7))
	}
	_, err = machine.Call("smooth", interp.Int(10), interp.Int(39), interp.Slice(a))
	return a, machine.Returns("smooth.facet", true), err
}

func run(out io.Writer) error {
	m := ir.NewModule("smooth")
	f, err := build(m)
	if err != nil {
		return err
	}
	before, _, err := smoothed(m)
	if err != nil {
		return err
	}
	s, err := model(f)
	if err != nil {
		return err
	}
	tree, err := reschedule(out, s)
	if err != nil {
		return err
	}
	code, err := codegen.Generate(nil, s, tree, codegen.Options{Target: target.ForFunc(f)})
	if err != nil {
		return err
	}
	if err := codegen.Install(code); err != nil {
		return err
	}
	fmt.Fprint(out, code.Loops)
	after, fast, err := smoothed(m)
	if err != nil {
		return err
	}
	if fast != 1 || !slices.Equal(before, after) {
		return errors.New("the new loops did not give the same results")
	}
	fmt.Fprintln(out, "the new loops gave the same results")
	return nil
}

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
