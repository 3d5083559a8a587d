package ir

import (
	"runtime"
	"sync"
	"weak"
)

// An interner hands out one *V for each key, for as long as anyone holds it. Package unique cannot do this job, since
// types and constants contain slices.
type interner[K comparable, V any] struct {
	mu    sync.Mutex
	table map[K]weak.Pointer[V]
}

func (t *interner[K, V]) get(key K, create func() *V) *V {
	t.mu.Lock()
	defer t.mu.Unlock()
	if v := t.table[key].Value(); v != nil {
		return v
	}
	if t.table == nil {
		t.table = map[K]weak.Pointer[V]{}
	}
	v := create()
	t.table[key] = weak.Make(v)
	runtime.AddCleanup(v, t.forget, key)
	return v
}

func (t *interner[K, V]) forget(key K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.table[key].Value() == nil {
		delete(t.table, key)
	}
}
