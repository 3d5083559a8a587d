package passmgr

import (
	"errors"
	"fmt"
	"slices"
)

// An Analysis derives an R from a unit U. Its address identifies it, so it needs no registration.
type Analysis[U comparable, R any] struct {
	Name string
	// Group is optional: a pass that keeps the group keeps this analysis.
	Group Group
	Run   func(*Manager, U) (R, error)
	// Equal is optional. With it, [VerifyEach] catches passes that wrongly claim to keep the result.
	Equal func(cached, fresh R) bool
}

// Get returns the result for unit, computing it if it is not cached. An error is cached like a
// result. When Get is called by another analysis, that one's result lives no longer than this one.
func (a *Analysis[U, R]) Get(m *Manager, unit U) (R, error) {
	e := m.cache[slot{a, unit}]
	if e == nil {
		e = m.compute(a, unit)
	} else if e.running {
		var none R
		return none, fmt.Errorf("analysis %s depends on itself", a.Name)
	}
	m.dependOn(e)
	result, _ := e.result.(R) // a nil interface has no dynamic type
	return result, e.err
}

// Must is Get for an analysis that cannot fail. It panics if it does.
func (a *Analysis[U, R]) Must(m *Manager, unit U) R {
	result, err := a.Get(m, unit)
	if err != nil {
		panic(err)
	}
	return result
}

// Cached returns the result for unit only if it is already there.
func (a *Analysis[U, R]) Cached(m *Manager, unit U) (result R, ok bool) {
	if e := m.cache[slot{a, unit}]; e != nil && !e.running && e.err == nil {
		m.dependOn(e)
		result, _ = e.result.(R)
		return result, true
	}
	return result, false
}

// anyAnalysis is an Analysis with its types erased, for the cache.
type anyAnalysis interface {
	Key
	group() Group
	run(m *Manager, unit any) (any, error)
	recheck(fresh *Manager, e *entry) error
}

func (a *Analysis[U, R]) key()         {}
func (a *Analysis[U, R]) group() Group { return a.Group }

func (a *Analysis[U, R]) run(m *Manager, unit any) (any, error) { return a.Run(m, unit.(U)) }

func (a *Analysis[U, R]) recheck(fresh *Manager, e *entry) error {
	if a.Equal == nil || e.err != nil {
		return nil
	}
	cached, _ := e.result.(R)
	if now, err := a.Get(fresh, e.unit.(U)); err != nil || !a.Equal(cached, now) {
		return errors.Join(fmt.Errorf("the cached %s of %s is stale", a.Name, describe(e.unit)), err)
	}
	return nil
}

// A Key names what a pass can keep: an [*Analysis] or a [Group].
type Key interface{ key() }

// A Group names analyses that depend on one aspect of the code.
type Group string

func (Group) key() {}

const (
	// CFG groups the results that read only blocks and the edges between them.
	CFG Group = "cfg"
	// CallGraph is kept by a pass that changed no call or reference, or updated [Manager.Graph] itself.
	CallGraph Group = "callgraph"
)

// Preserved says which results outlive a pass. The zero value keeps none.
type Preserved struct {
	keys      []Key
	all       bool
	unchanged bool
}

// Unchanged is returned by a pass that changed nothing.
func Unchanged() Preserved { return Preserved{all: true, unchanged: true} }

// Keep is returned by a pass that changed the code but left the given results valid. A result is
// dropped all the same if one that it was computed from is.
func Keep(keys ...Key) Preserved { return Preserved{keys: keys} }

// KeepIf returns Keep(keys...) if changed, and Unchanged() otherwise.
func KeepIf(changed bool, keys ...Key) Preserved {
	if changed {
		return Keep(keys...)
	}
	return Unchanged()
}

// KeepAll is returned by a pass that changed the code and has itself called [Manager.Invalidate] for
// each unit that it touched.
func KeepAll() Preserved { return Preserved{all: true} }

// Changed reports whether the pass changed the code.
func (p Preserved) Changed() bool { return !p.unchanged }

func (p Preserved) has(key Key) bool { return p.all || slices.Contains(p.keys, key) }

func (p Preserved) keeps(a anyAnalysis) bool { return p.has(a) || a.group() != "" && p.has(a.group()) }
