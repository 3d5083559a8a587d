package gocmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/facet/facet"
	"github.com/facet/facet/codegen/channels"
	"github.com/facet/facet/ir/gossa"
)

// minChannelGain is the least that package channels must predict. It only counts instructions.
const minChannelGain = 1.4

// minLeadOverChannels is how many times as fast as channels a plan for a ragged nest must be. It is several times as large, and needs many rows.
const minLeadOverChannels = 2

// visitPixels offers to package channels the outermost loops that neither have a kernel nor hold one.
func (j *job) visitPixels(ctx context.Context, l *gossa.Loop) {
	if ctx.Err() != nil || slices.ContainsFunc(j.sites, func(s *site) bool { return s.loop == l }) {
		return
	}
	holdsSite := slices.ContainsFunc(j.sites, func(s *site) bool { return l.Stmt.Pos() <= s.loop.Stmt.Pos() && s.loop.Stmt.End() <= l.Stmt.End() })
	if !holdsSite && j.addPixelKernel(l, 0) {
		return
	}
	for _, inner := range l.Inner {
		j.visitPixels(ctx, inner)
	}
}

// prefersPixels gives a loop a kernel of channels in the place of k, if that serves about as well.
func (j *job) prefersPixels(l *gossa.Loop, k *kernel) bool {
	w := cmp.Or(k.vector, k.scalar).worth
	return w.Ragged && j.addPixelKernel(l, w.SpeedUp/minLeadOverChannels)
}

// addPixelKernel reports whether a loop got a kernel of channels that is predicted to gain at least so much.
func (j *job) addPixelKernel(l *gossa.Loop, least float64) bool {
	if j.goarch != "amd64" || j.scalarOnly || !j.mayHavePixels[l] || len(l.Instances) != 1 || l.Instances[0].TypeArgs != nil {
		return false
	}
	k, err := j.makePixelKernel(l, l.Instances[0])
	j.adoptFaults(l, &facet.Report{}, err)
	if k == nil || k.vector.worth.SpeedUp < least {
		return false
	}
	j.add(l, k)
	j.reportPixels(l, k.vector.worth)
	return true
}

func (j *job) makePixelKernel(l *gossa.Loop, instance *gossa.Instance) (k *kernel, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			k = nil
			err = fmt.Errorf("%v", fault)
		}
	}()
	marked := *instance
	marked.MarkObjects = true
	nest, err := j.lower(&marked)
	if err != nil {
		return nil, err
	}
	v, _, err := j.remembered(nest, "channels", func() (*variant, *facet.Report, error) {
		result, err := channels.Vectorize(nest.Func)
		if errors.Is(err, channels.ErrNoChannels) || err == nil && result.SpeedUp < minChannelGain && !j.options.Detect.ProcessUnprofitable {
			return nil, &facet.Report{}, nil
		} else if err != nil {
			return nil, nil, err
		}
		v := &variant{nest: nest, entry: result.Func, worth: worth{Depth: result.Depth, Operations: result.Operations, SpeedUp: result.SpeedUp}}
		return v, &facet.Report{}, j.checkPrintable(l, v, true)
	})
	if v == nil || err != nil {
		return nil, err
	}
	if err := errors.Join(j.checkBuiltins(l, v.entry.Module()), j.checkSpared(l)); err != nil {
		return nil, err
	}
	return &kernel{goarch: j.goarch, instance: instance, nest: nest, vector: v}, nil
}

// reportPixels replaces what the report says of a nest.
func (j *job) reportPixels(l *gossa.Loop, w worth) {
	loops := j.nestPositions(l)
	isInside := func(at facet.Position) bool { return slices.Contains(loops, at) }
	for i := range j.report.Rejections {
		j.report.Rejections[i].Loops = slices.DeleteFunc(j.report.Rejections[i].Loops, isInside)
	}
	j.report.Rejections = slices.DeleteFunc(j.report.Rejections, func(r facet.Rejection) bool { return len(r.Loops) == 0 })
	j.report.Scops = slices.DeleteFunc(j.report.Scops, func(s facet.ScopReport) bool { return isInside(s.Position) })
	j.report.Scops = append(j.report.Scops, facet.ScopReport{
		Position: loops[0], Loops: loops, Depth: w.Depth, Optimized: true, SpeedUp: w.SpeedUp,
		Transformations: []string{"channels vectorized"},
		Assumptions:     []string{"what the loop writes overlaps nothing that it reads", "its own checks pass, as it runs"},
	})
}
