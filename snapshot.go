package facet

import "github.com/facet/facet/ir"

// A snapshot is a function as it was. Putting it back undoes any change, even one that a panic cut short.
// The attributes are kept with the body, where codegen.Install finds those of a callee's callers.
type snapshot struct{ body *ir.Func }

// takeSnapshot changes nothing in f, which must not be untouchable.
func takeSnapshot(f *ir.Func) *snapshot {
	body := f.Snapshot()
	body.Attrs = f.Attrs
	return &snapshot{body}
}

// workOnCopy takes a snapshot that holds the very instructions of f, so that whatever the caller has
// attached to them survives if nothing comes of the work.
func workOnCopy(f *ir.Func) *snapshot {
	s := takeSnapshot(f)
	f.SwapBody(s.body)
	return s
}

// settle ends the work on f: its changes stay only if they led to generated code.
func (o *optimizer) settle(f *ir.Func) {
	s := o.state(f)
	if s.snapshot == nil {
		return
	}
	if !s.optimized {
		f.SwapBody(s.snapshot.body)
		f.Attrs = s.snapshot.body.Attrs
		s.restored = true
	}
	s.snapshot.body.DropBody()
	s.snapshot = nil
}
