package inliner

import (
	"slices"

	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/intrinsic"
)

// adoptMetadata makes what the copied body says about itself true at the place of call.
//
// A noalias parameter, or an alias scope left by an earlier inliner, speaks of one run of the callee.
// In a loop there are many, whose accesses may well overlap, so both are dropped.
func adoptMetadata(call *ir.Instr, body []*ir.Block) {
	at := newInlinedAt(call)
	for _, b := range body {
		for in := range b.Instrs() {
			at.relocate(in)
			for _, kind := range [...]string{"alias.scope", "noalias", "DIAssignID"} {
				in.Metadata = in.Metadata.With(kind, nil)
			}
			if in.Op == ir.OpCall && in.Call().Tail == "tail" { // its arguments may now be the caller's allocas
				in.Call().Tail = ""
			}
			if in.Intrinsic() == intrinsic.NoAliasScope {
				in.Erase()
			}
		}
	}
}

// An inlinedAt rewrites debug locations of a callee into ones that say where it was called.
type inlinedAt struct {
	call   *ir.Instr
	site   *ir.Node // nil if the call has no location, and then neither can the body
	copies map[*ir.Node]*ir.Node
}

func newInlinedAt(call *ir.Instr) *inlinedAt {
	at := &inlinedAt{call: call, copies: map[*ir.Node]*ir.Node{}}
	if call.Loc != nil {
		// Distinct, so that two calls at one position remain two instances.
		at.site = &ir.Node{Kind: call.Loc.Kind, Distinct: true, Fields: call.Loc.Fields}
	}
	return at
}

func (at *inlinedAt) relocate(in *ir.Instr) {
	in.Loc = at.location(in.Loc)
	if in.Loc == nil && in.IsCall() {
		in.Loc = at.callLocation()
	}
	if !in.Pos.IsValid() {
		in.Pos = at.call.Pos
	}
	if loop := in.Metadata.Get("llvm.loop"); loop != nil {
		in.Metadata = in.Metadata.With("llvm.loop", at.loopID(loop))
	}
	var records []*ir.DebugRecord
	for _, r := range in.DebugRecords() {
		if at.site != nil && r.Kind != "assign" {
			moved := *r
			moved.Loc = at.location(r.Loc)
			records = append(records, &moved)
		}
	}
	in.SetDebugRecords(records)
}

// callLocation returns a location for a call that has none, which a function with debug information
// must not contain.
func (at *inlinedAt) callLocation() *ir.Node {
	if scope := at.call.Func().Metadata.Get("dbg"); scope != nil && at.call.Loc == nil {
		return &ir.Node{Kind: "DILocation", Fields: []ir.Field{{Key: "line", Text: "0"}, {Key: "scope", Node: scope}}}
	}
	return at.call.Loc
}

// location appends the call's site to the chain of places at which loc was inlined before.
func (at *inlinedAt) location(loc *ir.Node) *ir.Node {
	if loc == nil || at.site == nil {
		return nil
	}
	var first *ir.Node
	link := &first
	for ; loc != nil && at.copies[loc] == nil; loc = loc.Field("inlinedAt").Node {
		fields := slices.DeleteFunc(slices.Clone(loc.Fields), func(f ir.Field) bool { return f.Key == "inlinedAt" })
		fields = append(fields, ir.Field{Key: "inlinedAt", Node: at.site})
		*link = &ir.Node{Kind: loc.Kind, Distinct: loc.Distinct, Fields: fields}
		at.copies[loc], link = *link, &fields[len(fields)-1].Node
	}
	if loc != nil {
		*link = at.copies[loc]
	}
	return first
}

// loopID copies a loop's identity, whose fields include the places where the loop starts and ends.
func (at *inlinedAt) loopID(id *ir.Node) *ir.Node {
	if at.copies[id] != nil || len(id.Fields) == 0 {
		return at.copies[id]
	}
	var fields []ir.Field
	for _, f := range id.Fields[1:] {
		if f.Node != nil && f.Node.Kind == "DILocation" {
			if f.Node = at.location(f.Node); f.Node == nil {
				continue
			}
		}
		fields = append(fields, f)
	}
	at.copies[id] = ir.SelfTuple(fields...)
	return at.copies[id]
}
