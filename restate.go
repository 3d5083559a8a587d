package facet

import (
	"cmp"
	"slices"

	"github.com/facet/facet/internal/pragma"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/transform"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/detect"
)

// A trial restates some loops of a function, and plans and generates the SCoPs that then have them. A loop that gets no code that
// way goes back to how it was written.
type trial struct {
	*judge
	m       *passmgr.Manager
	f       *ir.Func
	plan    scopPass
	options transform.RestateOptions
}

// restatePass tries in another form the loops that exchange buffers or divide their counters.
func (j *judge) restatePass(plan scopPass) funcPass {
	return passmgr.Compose("", func(m *passmgr.Manager, f *ir.Func) (bool, error) {
		written, err := trial{j, m, f, plan, transform.RestateOptions{AnySize: j.options.Detect.ProcessUnprofitable}}.run()
		if written != nil {
			written.DropBody()
		}
		return written != nil, err
	})
}

// kernelPass plans and generates a whole function: restated if that gives code, and otherwise as it is written.
func (j *judge) kernelPass(plan scopPass) funcPass {
	asWritten := j.finder.eachScop(passmgr.Sequence(plan, j.stages.codegenPass()))
	return passmgr.Compose(asWritten.Name, func(m *passmgr.Manager, f *ir.Func) (bool, error) {
		written, err := trial{j, m, f, plan, transform.RestateOptions{Assume: true, AnySize: j.options.Detect.ProcessUnprofitable}}.run()
		switch {
		case err != nil:
			return true, err
		case written == nil:
			return asWritten.Apply(m, f)
		}
		// The restated body may trap where the function would not. It leaves the function, but the code still refers to it.
		f.SwapBody(written)
		for i, param := range f.Params {
			written.Params[i].Name = param.Name
		}
		m.Invalidate(f, passmgr.Keep())
		return true, nil
	})
}

// run returns a snapshot of the function as it was written, if some loops stay restated.
func (t trial) run() (written *ir.Func, err error) {
	failed := map[int]bool{} // by the index of the loop, which is the same in each copy of the function
	for {
		chosen := slices.DeleteFunc(transform.FindRestatements(t.f, t.options), func(r *transform.Restatement) bool {
			return failed[r.Loop.Index]
		})
		if chosen = t.withoutHarmful(chosen); len(chosen) == 0 {
			return nil, nil
		}
		if written = t.f.Snapshot(); written == nil {
			return nil, nil
		}
		known := len(t.m.Module().Funcs())
		losers, err := t.try(chosen)
		if err == nil && len(losers) == 0 {
			return written, nil
		}
		if t.undo(written, known); err != nil {
			return nil, err
		}
		for _, r := range losers {
			failed[r.Loop.Index] = true
		}
	}
}

// withoutHarmful drops the splits whose scaffold would break up a larger region, or another split's.
func (t trial) withoutHarmful(chosen []*transform.Restatement) []*transform.Restatement {
	if t.options.Assume {
		return chosen
	}
	return slices.DeleteFunc(slices.Clone(chosen), func(r *transform.Restatement) bool {
		isInner := func(other *transform.Restatement) bool {
			return other != r && other.Splits && r.Loop.ContainsLoop(other.Loop)
		}
		hasParent := func(s *Scop) bool { return hasLoop(s.region, r.Loop.Parent.Header) }
		return r.Splits && (slices.ContainsFunc(chosen, isInner) ||
			r.Loop.Parent != nil && slices.ContainsFunc(t.finder.searchOf(t.m, t.f).scops, hasParent))
	})
}

func hasLoop(r *detect.Region, header *ir.Block) bool {
	return slices.ContainsFunc(r.Loops, func(l *loops.Loop) bool { return l.Header == header })
}

// try returns the restatements that have led to no code.
func (t trial) try(chosen []*transform.Restatement) (losers []*transform.Restatement, err error) {
	plan := t.plan
	if t.options.Assume && len(passmgr.Loops.Must(t.m, t.f).All) == 1 {
		plan = t.stages.schedulePass() // the nests that one loop becomes are no parts that could have kernels of their own
	}
	testTrips := stage("", func(_ *passmgr.Manager, s *Scop) error {
		for _, version := range append([]*Scop{s}, s.others...) {
			testTripsFirst(version, chosen)
		}
		return nil
	})
	work := passmgr.Sequence(plan, passmgr.When(func(*Scop) bool { return t.options.Assume }, testTrips), t.stages.codegenPass())
	t.finder.bench.begin("restate", t.f)
	transform.Restate(t.f, chosen, t.options)
	t.m.Invalidate(t.f, passmgr.Keep())
	if bug := verify(t.f); bug != nil {
		return nil, bug
	}
	found := t.finder.searchOf(t.m, t.f)
	spares := setAside(found, chosen)
	isRestated := func(s *Scop) bool {
		return slices.ContainsFunc(chosen, func(r *transform.Restatement) bool { return hasLoop(s.region, r.Header) })
	}
	for _, s := range found.scops {
		if err == nil && isRestated(s) {
			t.finder.visit(t.m, []*Scop{s}, func(s *Scop) bool {
				if isRestated(s) {
					_, err = work.Apply(t.m, s)
				}
				return err == nil
			})
		}
	}
	if t.options.Assume && len(found.scops) == 1 && found.scops[0].outdone {
		found.scops[0].nameLoopsOnce()
		return nil, err // as it is written the function would do worse still
	}
	for _, r := range chosen {
		all := found.all()
		i := slices.IndexFunc(all, func(s *Scop) bool { return s.code != nil && hasLoop(s.region, r.Header) })
		if i < 0 || !t.beatsSpares(all[i], r, spares) {
			losers = append(losers, r)
			continue
		}
		all[i].noteRestatement(r)
		pragma.NoteDivisions(r.Header, 0)
	}
	return losers, err
}

// testTripsFirst gives a plan a test of size that needs no division, since a caller could not make any other in its guard.
func testTripsFirst(s *Scop, chosen []*transform.Restatement) {
	const fewestTrips = 96
	gain := s.plan.Gain
	for _, r := range slices.Backward(chosen) {
		first, end := r.Range()
		if gain == nil || first == nil || !r.Divides || s.Model.ExprOf(first) == nil || s.Model.ExprOf(end) == nil {
			continue
		}
		trips := &scop.Expr{Op: scop.ExprSub, Args: []*scop.Expr{s.Model.ExprOf(end), s.Model.ExprOf(first)}}
		gain.Pays = cmp.Or(gain.Pays, gain.Enough)
		gain.Enough = &scop.Expr{Op: scop.ExprLE, Args: []*scop.Expr{{Op: scop.ExprConst, Int: fewestTrips}, trips}}
		return
	}
}

// setAside keeps the scaffolds and the spare loops out of a search, and returns the SCoPs among them.
func setAside(found *search, chosen []*transform.Restatement) (spares []*Scop) {
	isExtra := func(l *loops.Loop) bool {
		return slices.ContainsFunc(chosen, func(r *transform.Restatement) bool {
			return slices.Contains(r.Scaffold, l.Header) || slices.Contains(r.Spare, l.Header)
		})
	}
	found.scops = slices.DeleteFunc(found.scops, func(s *Scop) bool {
		isSpare := slices.ContainsFunc(s.region.Loops, isExtra)
		if isSpare {
			spares = append(spares, s)
		}
		return isSpare
	})
	if found.result == nil {
		return spares
	}
	found.rejections = nil
	for _, r := range found.result.Rejections {
		real := *r
		if real.Loops = slices.DeleteFunc(slices.Clone(r.Loops), isExtra); len(real.Loops) > 0 || len(r.Loops) == 0 {
			found.rejections = append(found.rejections, *newRejection(found.result.Func, &real))
		}
	}
	return spares
}

// beatsSpares reports whether s gains more than the nests that were inside the split loop would by themselves.
func (t trial) beatsSpares(s *Scop, r *transform.Restatement, spares []*Scop) bool {
	if s.plan.Gain == nil || !r.Splits {
		return true
	}
	// Around a whole nest, more loops help only by reuse or by threads.
	needsMoreLoops := func(name string) bool { return name == "tiled" || name == "register-tiled" || name == "parallelized" }
	holdsNest := slices.ContainsFunc(r.Loop.Children, func(l *loops.Loop) bool { return len(l.Children) > 0 })
	if holdsNest && !slices.ContainsFunc(s.plan.Transformations, needsMoreLoops) {
		return false
	}
	return !slices.ContainsFunc(spares, func(spare *Scop) bool {
		if spare.region.Depth < 2 || !slices.Contains(r.Spare, spare.region.Loops[0].Header) {
			return false
		}
		err := t.modelAndSchedule(t.m, spare)
		return err != nil || !spare.givenUp() && s.plan.Prediction.SpeedUp() < wholeGain*spare.plan.Prediction.SpeedUp()
	})
}

// noteRestatement tells the report of it.
func (s *Scop) noteRestatement(r *transform.Restatement) {
	remark := "unrolled until its buffers are back in place"
	if r.Splits {
		remark = "counter split into loops"
	}
	if !slices.Contains(s.plan.Transformations, remark) {
		s.plan.Transformations = append([]string{remark}, s.plan.Transformations...)
	}
	if r.Divides && s.region.Exit == nil && len(r.Loop.Children) > 0 && len(s.parts) == 0 {
		s.parts = []*Scop{s} // so that the caller gives the loops inside kernels for other ranges
	}
	s.nameLoopsOnce()
}

// nameLoopsOnce drops the copies of a loop of the source from the report.
func (s *Scop) nameLoopsOnce() {
	var distinct []Position
	for _, at := range s.loops {
		if !slices.Contains(distinct, at) || at.Line == 0 {
			distinct = append(distinct, at)
		}
	}
	s.loops = distinct
}

// undo puts the function back, and forgets all that a failed trial has made. The module had so many functions before.
func (t trial) undo(written *ir.Func, known int) {
	t.f.SwapBody(written)
	written.DropBody()
	removeUnused(t.m.Module(), t.m.Module().Funcs()[known:])
	delete(t.finder.latest, t.f)
	t.m.Invalidate(t.f, passmgr.Keep())
}
