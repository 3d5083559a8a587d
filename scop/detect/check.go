package detect

import (
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet/internal/flow"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/dom"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/analysis/region"
	"github.com/facet/facet/ir/intrinsic"
	"github.com/facet/facet/scop/internal/nest"
	"github.com/facet/facet/scop/rules"
)

type detector struct{ *nest.Function }

func newDetector(f *ir.Func, a Analyses, o Options) *detector {
	if a.Loops == nil {
		if a.Dom == nil {
			a.Dom = dom.New(f)
		}
		a.Loops = loops.New(f, a.Dom)
	}
	return &detector{nest.NewFunction(f, a.Loops, f.Attrs.Has(CheckedAttribute), o)}
}

func (d *detector) loopsOf(r region.Region) []*loops.Loop {
	var all []*loops.Loop
	for _, b := range r.Blocks {
		if d.Loops.IsHeader(b) {
			all = append(all, d.Loops.Of(b))
		}
	}
	return all
}

func (d *detector) between(entry, exit *ir.Block) (region.Region, bool) {
	r, ok := d.Between(entry, exit)
	return r, ok && d.CanStart(entry)
}

// An outcome is a valid region, or why there is none.
type outcome struct {
	region     *Region
	rejections []*Rejection
	loops      []*loops.Loop
}

func (d *detector) check(r region.Region) outcome {
	out := outcome{loops: d.loopsOf(r)}
	found := &Region{Func: d.IR, Entry: r.Entry, Exit: r.Exit, Loops: out.loops}
	n, refusals := nest.Describe(d.Function, r)
	if n != nil {
		found.Blocks = n.Blocks()
		found.Depth = n.Depth()
		found.nest = n
		out.region = found
		return out
	}
	if !d.Options.KeepGoing {
		refusals = refusals[:1]
	}
	for _, refusal := range refusals {
		out.rejections = append(out.rejections, found.Reject(refusal.Kind, refusal.Instr, refusal.Message))
	}
	return out
}

// Reject returns a rejection of the region's loops. The instruction in the way may be nil.
func (r *Region) Reject(kind rules.Kind, in *ir.Instr, message string) *Rejection {
	pos := r.Pos()
	// The programmer must be able to find the instruction.
	if in != nil && in.Pos.IsValid() && (in.Loc != nil || in.Pos.File == pos.File || !pos.IsValid()) {
		pos = in.Pos
	}
	return &Rejection{Kind: kind, Instr: in, Pos: pos, Message: message, Loops: r.Loops}
}

func (d *detector) checkOnly(r region.Region) (*Region, *Rejection) {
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
		return r.Reject(rules.Unprofitable, nil, why+"; Options.Detect.ProcessUnprofitable overrides this")
	}
	if d.Options.Verify && r.Verify(d.Options) != nil {
		return r.Reject(rules.Unverified, nil, "the region was found from analyses that no longer fit the function")
	}
	return nil
}

// Verify detects the region again from fresh analyses, and says what is in the way if the outcome differs.
func (r *Region) Verify(o Options) error {
	if err := ir.CheckFinished(r.Func); err != nil {
		return err
	}
	if r.Entry.Func() != r.Func || r.Exit != nil && r.Exit.Func() != r.Func {
		return errors.New("its entry or exit is gone")
	}
	fresh := newDetector(r.Func, Analyses{}, o)
	bounds, ok := fresh.between(r.Entry, r.Exit)
	if !ok {
		return errors.New("it no longer has one entry and one exit")
	}
	switch again := fresh.check(bounds); {
	case again.region == nil:
		return again.rejections[0]
	case !slices.Equal(again.region.Blocks, r.Blocks) || again.region.Depth != r.Depth:
		return errors.New("it has other blocks or loops")
	}
	return nil
}

// minTrips is the least constant trip count for which a loop counts.
const minTrips = 8

// unprofitable says why nothing is likely to be gained from a region, or returns "".
func (d *detector) unprofitable(r *Region) string {
	var long []*flow.Loop
	for _, l := range r.nest.Loops {
		if trips, known := r.nest.Trips(l); !known || trips >= minTrips {
			long = append(long, l)
		}
	}
	switch {
	case len(r.Loops) == 0:
		return "there is no loop"
	case len(long) == 0:
		return fmt.Sprintf("no loop has %d iterations", minTrips)
	case len(r.nest.LiveOuts) == 0 && !slices.ContainsFunc(r.nest.Arrays, func(a *nest.Array) bool { return a.Written }):
		return "the loops compute nothing that is kept"
	case len(long) > 1:
		return ""
	}
	instrs := 0
	storing := map[*ir.Block]bool{}
	for _, b := range long[0].IR.Blocks() {
		for in := range b.Instrs() {
			instrs++
			if in.Op == ir.OpStore {
				storing[b] = true
			}
		}
	}
	if len(storing) > 1 || hasSerialPart(long[0].IR) || d.Options.MinPerLoopInsts > 0 && instrs >= d.Options.MinPerLoopInsts {
		return ""
	}
	return "a single loop leaves no order to improve"
}

// hasSerialPart reports whether a loop has much arithmetic on floats, and a call or a recurrence that keeps it out of vectors.
func hasSerialPart(l *loops.Loop) bool {
	const (
		division = 12 // other operations take as long
		enough   = 32
	)
	work := 0
	isSerial := false
	for _, b := range l.Blocks() {
		for in := range b.Instrs() {
			switch {
			case !in.Type().IsFloat():
			case in.Op == ir.OpPhi && b == l.Header, in.IsCall() && in.Intrinsic() == intrinsic.None:
				isSerial = true
			case in.Op == ir.OpFDiv:
				work += division
			default:
				work++
			}
		}
	}
	return isSerial && work >= enough
}
