package facet

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/analysis/loops"
	"github.com/facet/facet/ir/transform"
	"github.com/facet/facet/passmgr"
	"github.com/facet/facet/scop"
	"github.com/facet/facet/scop/detect"
)

// A larger region must not lose what the nests in it would have had alone. A region is composite if it joins several
// nests, or puts loops around one that a callee had. A judge sees to three things:
//
//   - such a region is taken only if it is predicted to beat its parts
//   - if it is taken, its parts still get kernels, which run when its check fails
//   - if inlining has made no larger region at all, the calls stay, and all callers share the callees' kernels
type judge struct {
	options   *Options
	walker    *walker
	finder    *finder
	stages    *stages
	installer *installer
}

// wholeGain is how much faster than its parts a composite region must be. Its check is likelier to fail than theirs.
const wholeGain = 1.1

// isComposite reports whether a nest of several loops in r has a neighbour, or came from a callee into a loop of r.
func (j *judge) isComposite(r *detect.Region) bool {
	return slices.ContainsFunc(r.Loops, func(l *loops.Loop) bool {
		if len(l.Children) == 0 {
			return false
		}
		hasNeighbour := slices.ContainsFunc(r.Loops, func(other *loops.Loop) bool { return other != l && other.Parent == l.Parent })
		isCall := slices.Contains(r.Loops, l.Parent) && j.walker.isInlined(r.Func, l) && !j.walker.isInlined(r.Func, l.Parent)
		return hasNeighbour || isCall
	})
}

// comparePass gives up a composite region whose parts gain as much.
func (j *judge) comparePass() scopPass {
	applies := func(s *Scop) bool { return j.mayBeOutdone(s) || s.plan.Gain != nil && j.staysWhole(s) }
	return passmgr.When(applies, stage("polly-compare-parts", j.compare))
}

func (j *judge) mayBeOutdone(s *Scop) bool {
	return s.plan.Gain != nil && (j.isComposite(s.region) || s.general != nil && s.general.givenUp())
}

// sparesMemory reports whether the plan of s does without all or most of a temporary, which no part of it could.
func sparesMemory(s *Scop) bool { return len(s.plan.Tree.Forwarded)+len(s.plan.Tree.Shrunk) > 0 }

// hasRaggedRows reports whether s goes through a table of rows whose lengths are data. Its test of gain cannot know those, and
// so may turn down what the loops over one row would take.
func hasRaggedRows(s *Scop) bool {
	return slices.ContainsFunc(s.Model.Stmts, func(stmt *scop.Stmt) bool { return stmt.End() != nil }) &&
		slices.ContainsFunc(s.Model.Arrays, func(a *scop.Array) bool { return a.Indirect > 0 })
}

// staysWhole reports whether s gains in a way that its cost at the sample size does not show, such as by less traffic to memory.
func (j *judge) staysWhole(s *Scop) bool {
	if sparesMemory(s) || hasRaggedRows(s) {
		return true
	}
	// Single loops in a row are never compared, but those of callees must keep the kernels that they had.
	return j.walker.of(s.Owner()).fuses && (slices.Contains(s.plan.Transformations, "fused") || !j.isComposite(s.region))
}

// keepWhole takes a region without comparing it, and gives each nest in it a kernel to fall back on.
func (j *judge) keepWhole(whole *Scop) {
	whole.parts = slices.DeleteFunc(slices.Clone(j.finder.inside(whole)), func(part *Scop) bool {
		return part.region.Depth == 1 && slices.Contains(whole.region.Loops, part.region.Loops[0].Parent)
	})
}

func (j *judge) compare(m *passmgr.Manager, whole *Scop) error {
	if j.staysWhole(whole) {
		j.keepWhole(whole)
		return nil
	}
	var err error
	whole.parts = nil
	j.finder.visit(m, j.finder.inside(whole), func(part *Scop) bool {
		// The kernel of a single loop would be entered too often.
		if part.region.Depth > 1 {
			if err = j.stages.schedule(m, part); !part.givenUp() {
				whole.parts = append(whole.parts, part)
			}
		}
		return err == nil
	})
	if err == nil {
		giveUpIfOutdone(whole)
	}
	if len(whole.parts) == 1 && j.isSameWork(whole.region, whole.parts[0].region) {
		whole.parts = nil
	}
	return err
}

func (j *judge) isAllInlined(r *detect.Region) bool {
	return len(r.Loops) > 0 && !slices.ContainsFunc(r.Loops, func(l *loops.Loop) bool { return !j.walker.isInlined(r.Func, l) })
}

// isSameWork reports whether a part lacks only outer loops that were written around it. Its check would fail with the whole's.
func (j *judge) isSameWork(whole, part *detect.Region) bool {
	if j.isAllInlined(part) && !j.isAllInlined(whole) {
		return false
	}
	return isOneNest(part) && !slices.ContainsFunc(whole.Loops, func(l *loops.Loop) bool {
		return !l.ContainsLoop(part.Loops[0]) && !part.Loops[0].ContainsLoop(l)
	})
}

func giveUpIfOutdone(whole *Scop) {
	needed := wholeGain
	if done := whole.plan.Transformations; slices.Contains(done, "skewed") && slices.Contains(done, "tiled") {
		needed = 1 / wholeGain // tiles in time gain on more data than the sample has, and lose little on less
	}
	if len(whole.parts) > 0 && whole.plan.Prediction.SpeedUp() < needed*speedUpByParts(whole) {
		whole.giveWay()
	}
}

func (s *Scop) giveWay() {
	s.declined = "the nests inside gain as much on their own"
	s.outdone = true
}

// OwnKernels is the attribute by which a caller of [Kernels] says that it gives kernels to the loops of a function.
const OwnKernels = "facet-own-kernels"

// compareKernelPass is comparePass for [Kernels], and must be made before the walk. The caller guards the parts itself,
// so each is one loop statement: of funcs, or of a callee that has OwnKernels.
func (j *judge) compareKernelPass(m *passmgr.Manager, funcs []*ir.Func) scopPass {
	guarded := map[Position]bool{}
	for _, f := range m.Module().Funcs() {
		isWhole := slices.Contains(funcs, f)
		if f.IsDecl() || !isWhole && !f.Attrs.Has(OwnKernels) {
			continue
		}
		positions := loopPositions(f, passmgr.Loops.Must(m, f).All)
		for _, at := range positions {
			guarded[at.place()] = true
		}
		if isWhole {
			j.walker.of(f).loops = positions
		}
	}
	compare := func(m *passmgr.Manager, whole *Scop) (err error) {
		f := whole.Owner()
		inside := detect.Find(f, detectAnalyses(m, f), j.options.Detect).Inside(whole.region)
		j.finder.visit(m, j.finder.newSearch(inside, whole).scops, func(part *Scop) bool {
			if !isOneNest(part.region) || j.isComposite(part.region) || !guarded[part.loops[0].place()] {
				part.declined = "its own parts are tried"
			} else if err = j.stages.schedule(m, part); !part.givenUp() {
				whole.parts = append(whole.parts, part)
			}
			return err == nil
		})
		if err == nil {
			giveUpIfOutdone(whole)
		}
		return err
	}
	return passmgr.When(j.mayBeOutdone, stage("polly-compare-parts", compare))
}

func isOneNest(r *detect.Region) bool {
	return len(r.Loops) > 0 && !slices.ContainsFunc(r.Loops, func(l *loops.Loop) bool { return !r.Loops[0].ContainsLoop(l) })
}

// speedUpByParts predicts the gain of a region in which only the parts are optimized.
func speedUpByParts(whole *Scop) float64 {
	time := 0.0
	for _, stmt := range whole.plan.Scop.Stmts {
		share := whole.plan.Prediction.Share(stmt)
		if i := slices.IndexFunc(whole.parts, func(part *Scop) bool { return isIn(part.region, stmt) }); i >= 0 {
			share /= max(whole.parts[i].plan.Prediction.SpeedUp(), 1)
		}
		time += share
	}
	return 1 / time
}

// isIn reports whether a region has the last instruction of a statement.
func isIn(r *detect.Region, stmt *scop.Stmt) bool {
	for _, op := range slices.Backward(stmt.Body) {
		if op.Instr != nil && op.Instr.Block() != nil {
			return slices.Contains(r.Blocks, op.Instr.Block())
		}
	}
	return false
}

// installPass wires in a function's new code, and then gives kernels to the parts in what have become its fallbacks.
func (j *judge) installPass() funcPass {
	type fallback struct {
		whole *Scop
		// Installing moves the code of a region's entry to a new block.
		entry *ir.Instr
		exit  *ir.Block
	}
	install := j.installer.installPass()
	return passmgr.Compose(install.Name, func(m *passmgr.Manager, f *ir.Func) (bool, error) {
		var fallbacks []fallback
		spares := slices.ContainsFunc(j.installer.pending(f), sparesMemory)
		for _, whole := range j.installer.pending(f) {
			for _, part := range whole.parts {
				fallbacks = append(fallbacks, fallback{whole, part.region.Entry.Term(), part.region.Exit})
			}
		}
		changed, err := install.Apply(m, f)
		for _, next := range fallbacks {
			if err == nil {
				err = j.addKernel(m, next.whole, next.entry.Block(), next.exit)
			}
		}
		if err == nil && spares && transform.SinkTemps(f) { // only the fallbacks still need them
			m.Invalidate(f, passmgr.Keep())
		}
		return changed, err
	})
}

// addKernel optimizes a region in the fallback of whole. The function has changed, so it is modelled anew.
func (j *judge) addKernel(m *passmgr.Manager, whole *Scop, entry, exit *ir.Block) error {
	f := whole.Owner()
	j.finder.bench.begin("detect", f)
	region, _ := detect.Between(f, detectAnalyses(m, f), j.options.Detect, entry, exit)
	if region == nil {
		return nil
	}
	part := j.finder.newScop(region, nil)
	if err := j.modelAndSchedule(m, part); err != nil || part.givenUp() {
		return err
	}
	if err := j.stages.generateAnyway(m, part); err != nil || part.givenUp() {
		return err
	}
	noteBacking(whole)
	defer m.Invalidate(f, passmgr.Keep())
	return j.installer.install(f, part)
}

// modelAndSchedule takes a new SCoP as far as its plan, unless it is given up on the way.
func (j *judge) modelAndSchedule(m *passmgr.Manager, s *Scop) error {
	if j.finder.buildModel(m, s); s.givenUp() {
		return nil
	}
	return j.stages.schedule(m, s)
}

func noteBacking(whole *Scop) {
	const remark = "backed by kernels of its parts"
	if !slices.Contains(whole.plan.Transformations, remark) {
		whole.plan.Transformations = append(whole.plan.Transformations, remark)
	}
}
