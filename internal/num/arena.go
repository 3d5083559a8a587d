package num

// An Arena cuts vectors from larger blocks, which saves an allocation for each. One vector in use
// keeps its whole block alive. The zero Arena is ready for use, and a nil *Arena allocates each
// vector on its own.
type Arena struct {
	block []int64
	used  int
}

// The sizes of blocks, in words. They double, so that little is wasted on a small task.
const (
	leastBlock    = 128
	greatestBlock = 4096
)

// NewArena returns an arena whose first block has the given number of words.
func NewArena(words int) *Arena { return &Arena{block: make([]int64, words)} }

// Reset reuses the storage. No vector that came from a may be used afterwards.
func (a *Arena) Reset() {
	clear(a.block[:a.used])
	a.used = 0
}

// Zeros returns a vector of n zeros.
func (a *Arena) Zeros(n int) Vec {
	if a == nil {
		return Zeros(n)
	}
	if a.used+n > len(a.block) {
		a.block = make([]int64, max(n, leastBlock, min(2*len(a.block), greatestBlock)))
		a.used = 0
	}
	a.used += n
	return Vec{words: a.block[a.used-n : a.used : a.used]}
}

// Resized is v.Resized.
func (a *Arena) Resized(v Vec, n int) Vec {
	r := a.Zeros(n)
	r.Paste(0, v)
	return r
}

// Not is v.Not.
func (a *Arena) Not(v Vec) Vec {
	r := a.Resized(v, max(len(v.words), 1))
	r.Negate()
	r.AddAt(0, Of(-1))
	return r
}

// Scattered is v.Scattered.
func (a *Arena) Scattered(v Vec, n int, to []int) Vec {
	r := a.Zeros(n)
	for i, w := range v.words {
		if w == 0 || to[i] < 0 {
			continue
		}
		if j := to[i]; v.exact == nil && r.exact == nil && r.words[j] == 0 {
			r.words[j] = w
		} else {
			r.AddAt(j, v.At(i))
		}
	}
	return r
}
