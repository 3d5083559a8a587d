package facet

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/passmgr"
)

// A fault is a bug of facet's: a panic, or a failed check of its own work.
type fault struct {
	message, details string
}

func (f *fault) Error() string { return f.message }

func newFault(recovered any) *fault {
	return &fault{fmt.Sprint("panic: ", recovered), string(debug.Stack())}
}

// begin notes that a phase starts on f, for the report of a fault.
func (o *optimizer) begin(phase string, f *ir.Func) {
	o.state(f).phase = phase
	o.enter(phase, f)
}

// contained confines a fault in p to the functions of its unit: they are put back as they were, the
// functions that p added are removed, and the fault goes into the report.
func contained[U comparable](o *optimizer, funcsOf func(U) []*ir.Func, p passmgr.Pass[U]) passmgr.Pass[U] {
	return passmgr.Compose(p.Name, func(m *passmgr.Manager, unit U) (bool, error) {
		before := len(m.Module().Funcs())
		changed, err := applyRecovering(m, p, unit)
		bug, ok := errors.AsType[*fault](err)
		if !ok {
			return changed, err
		}
		for _, f := range funcsOf(unit) {
			o.abandon(m, f, bug)
		}
		removeUnused(m.Module(), m.Module().Funcs()[before:])
		return true, nil
	})
}

func applyRecovering[U comparable](m *passmgr.Manager, p passmgr.Pass[U], unit U) (changed bool, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = newFault(p)
		}
	}()
	changed, err = p.Apply(m, unit)
	if panicked, ok := errors.AsType[*passmgr.PanicError](err); ok {
		err = &fault{panicked.Error(), panicked.Stack}
	}
	return changed, err
}

func justFunc(f *ir.Func) []*ir.Func { return []*ir.Func{f} }

func (o *optimizer) abandon(m *passmgr.Manager, f *ir.Func, bug *fault) {
	s := o.state(f)
	if s.phase == "" { // another member of its SCC was at fault
		return
	}
	s.failed, s.optimized, s.search, s.pending, s.unrolled = true, false, nil, nil, nil
	o.settle(f)
	m.Invalidate(f, passmgr.Keep())
	options := o.Options
	options.Register, options.Hooks, options.Output, options.Target = nil, nil, nil, nil
	details := fmt.Sprintf("options: %+v\ntarget: %+v\n\n%s\n\n%s", options, o.targetOf(f), f, bug.details)
	o.report.Errors = append(o.report.Errors, InternalError{position(f, f.Pos), s.phase, bug.message, strings.TrimSpace(details)})
}

// removeUnused deletes the bodies of funcs, and then those of them that nothing refers to.
func removeUnused(module *ir.Module, funcs []*ir.Func) {
	for _, f := range funcs {
		f.DropBody()
	}
	for _, f := range funcs {
		if len(f.Uses()) == 0 {
			module.RemoveFunc(f)
		}
	}
}

// verify returns a fault if one of funcs is malformed.
func verify(funcs ...*ir.Func) *fault {
	for _, f := range funcs {
		if err := ir.VerifyFunc(f); err != nil {
			return &fault{"invalid code: " + err.Error(), f.String()}
		}
	}
	return nil
}
