package passmgr

import (
	"github.com/facet/facet/callgraph"
	"github.com/facet/facet/ir"
)

// Hooks watch the passes that a manager runs; adaptors and sequences are not shown to them. Any
// field may be nil.
type Hooks struct {
	// Before is called before each pass. If any returns false, a pass that is not required is
	// skipped, and no further hook is called for it.
	Before func(Event) bool
	// After is called after a pass whose unit survived, once stale results have been dropped. An
	// error ends the pipeline.
	After func(Event, Preserved) error
	// Invalidated is called in place of After if the pass deleted its unit, or split or merged it.
	Invalidated func(Event) error
}

// An Event is one run of a pass on a unit.
type Event struct {
	Manager  *Manager
	Pass     string
	Unit     any // an *ir.Module, a *callgraph.SCC, an *ir.Func or a Part
	Required bool
}

// String returns "PASS on UNIT".
func (e Event) String() string { return e.Pass + " on " + describe(e.Unit) }

// Funcs returns the defined functions that the unit consists of or lies in.
func (e Event) Funcs() []*ir.Func {
	var all, defined []*ir.Func
	switch u := owner(e.Unit).(type) {
	case *ir.Module:
		all = u.Funcs()
	case *callgraph.SCC:
		all = u.Funcs()
	case *ir.Func:
		all = []*ir.Func{u}
	}
	for _, f := range all {
		if !f.IsDecl() {
			defined = append(defined, f)
		}
	}
	return defined
}

func (m *Manager) before(e Event) bool {
	run := true
	for _, h := range m.hooks {
		if h.Before != nil && !h.Before(e) {
			run = false
		}
	}
	return run || e.Required
}

func (m *Manager) after(e Event, kept Preserved) (err error) {
	dead := len(m.hooks) > 0 && kept.Changed() && !m.alive(e.Unit)
	for _, h := range m.hooks {
		if dead && h.Invalidated != nil {
			err = h.Invalidated(e)
		} else if !dead && h.After != nil {
			err = h.After(e, kept)
		}
		if err != nil {
			break
		}
	}
	return err
}
