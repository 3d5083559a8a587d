package detect

import (
	"fmt"
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/scop/internal/nest"
)

type detector struct{ *nest.Function }

func newDetector(f *ir.Func, a Analyses, o Options) *detector {
	if a.Loops == nil {
		if a.Dom == nil {
			a.Dom = dom.New(f)
		}
		a.Loops = loops.New(f, a.Dom)
	}
	return &detector{nest.NewFunction(f, a.Loops, f.Attrs.Has(CheckedAttribute), nest.Options(o))}
}

func (d *detector) loopsOf(r nest.Region) []*loops.Loop {
	var all []*loops.Loop
	for _, b := range r.Blocks {
		if d.Loops.IsHeader(b) {
			all = append(all, d.Loops.Of(b))
		}
	}
	return all
}

func (d *detector) between(entry, exit *ir.Block) (nest.Region, bool) {
	if exit == nil {
		return d.Whole(), entry == d.IR.Entry()
	}
	if d.Place(entry) < 0 || !d.CanStart(entry) {
		return nest.Region{}, false
	}
	var run []nest.Region
	for piece := range d.Chain(entry, nest.Wear{}) {
		if run = append(run, piece); piece.Exit == exit {
			return nest.Join(run), true
		}
	}
	return nest.Region{}, false
}

// An outcome is a valid region, or why there is none.
type outcome struct {
	region     *Region
	rejections []*Rejection
	loops      []*loops.Loop
}

func (d *detector) check(r nest.Region) outcome {
	out := outcome{loops: d.loopsOf(r)}
	region := &Region{Func: d.IR, Entry: r.Entry, Exit: r.Exit, Loops: out.loops}
	n, refusals := nest.Analyze(d.Function, r)
	if n != nil {
		region.Blocks, region.Depth, region.described = n.Blocks(), n.Depth(), nest.Hold(n)
		out.region = region
		return out
	}
	if !d.Options.KeepGoing {
		refusals = refusals[:1]
	}
	for _, refusal := range refusals {
		out.rejections = append(out.rejections, region.reject(Kind(refusal.Kind), refusal.Instr, refusal.Message))
	}
	return out
}

func (r *Region) reject(kind Kind, in *ir.Instr, message string) *Rejection {
	return &Rejection{Kind: kind, Instr: in, Pos: nest.Blame(in, r.Pos()), Message: message, Loops: r.Loops}
}

func (d *detector) checkOnly(r nest.Region) (*Region, *Rejection) {
	out := d.check(r)
	if out.region == nil {
		return nil, out.rejections[0]
	}
	if len(out.loops) > 0 {
		if rejection := d.objection(out.region); rejection != nil {
			return nil, rejection
		}
	}
	return out.region, nil
}

// objection says why a valid region should still be left alone, or returns nil.
func (d *detector) objection(r *Region) *Rejection {
	if why := d.unprofitable(r); why != "" && !d.Options.ProcessUnprofitable {
		return r.reject(Unprofitable, nil, why+"; -process-unprofitable overrides this")
	}
	if d.Options.Verify {
		fresh := newDetector(d.IR, Analyses{}, Options(d.Options))
		again, ok := fresh.between(r.Entry, r.Exit)
		if ok {
			twin := fresh.check(again).region
			ok = twin != nil && slices.Equal(twin.Blocks, r.Blocks) && twin.Depth == r.Depth
		}
		if !ok {
			return r.reject(Unverified, nil, "the region was found from analyses that no longer fit the function")
		}
	}
	return nil
}

// minTrips is the least constant trip count for which a loop counts.
const minTrips = 8

// unprofitable says why nothing is likely to be gained from a region, or returns "".
func (d *detector) unprofitable(r *Region) string {
	var long []*nest.Loop
	for _, l := range nest.Of(r).Loops {
		if trips, known := nest.Of(r).Trips(l); !known || trips >= minTrips {
			long = append(long, l)
		}
	}
	switch {
	case len(r.Loops) == 0:
		return "there is no loop"
	case len(long) == 0:
		return fmt.Sprintf("no loop has %d iterations", minTrips)
	case len(nest.Of(r).LiveOuts) == 0 && !slices.ContainsFunc(nest.Of(r).Arrays, func(a *nest.Array) bool { return a.Written }):
		return "the loops compute nothing that is kept"
	case len(long) > 1:
		return ""
	}
	instrs, storing := 0, map[*ir.Block]bool{}
	for _, b := range long[0].IR.Blocks() {
		for in := range b.Instrs() {
			if instrs++; in.Op == ir.OpStore {
				storing[b] = true
			}
		}
	}
	if len(storing) > 1 || d.Options.MinPerLoopInsts > 0 && instrs >= d.Options.MinPerLoopInsts {
		return ""
	}
	return "a single loop leaves no order to improve"
}
