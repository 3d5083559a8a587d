package gosrc

import "strings"

// supportFor returns the declarations of support that code refers to. Blank lines separate them, and each may refer to
// later ones.
func supportFor(code string) string {
	wanted := wordSet(code)
	var text string
	for declaration := range strings.SplitSeq(support, "\n\n") {
		name := identifiers(declaration[strings.Index(declaration, prefixMark):])[0]
		if wanted[name] {
			text += declaration + "\n\n"
			for _, word := range identifiers(declaration) {
				wanted[word] = true
			}
		}
	}
	return text
}

// The support code avoids len, copy, min and max, which real packages redeclare. Helpers that a run-time check may call
// are nosplit, so that the stack cannot move between two addresses that it compares.
//
// It also avoids sync, os and the like: a package waits for all that it imports, so a new import would change the order
// in which a program's packages are initialized. What it needs of the runtime it gets by go:linkname.
const support = `//go:nosplit
func §Bit(b bool) (bit int8) {
	if b {
		bit = 1
	}
	return bit
}

//go:nosplit
func §MulOverflows(x, y int64) bool {
	high, low := §bits.Mul64(uint64(x), uint64(y))
	return int64(high)-(x>>63&y)-(y>>63&x) != int64(low)>>63
}

//go:nosplit
func §UnsignedMulOverflows(x, y int64) bool {
	high, _ := §bits.Mul64(uint64(x), uint64(y))
	return high != 0
}

// §FMA32 moves an inexact sum to its odd neighbour, which makes the second rounding harmless.
func §FMA32(x, y, z float32) float32 {
	product := float64(float64(x) * float64(y))
	sum := product + float64(z)
	part := sum - product
	lost := (product - (sum - part)) + (float64(z) - part)
	if (lost < 0 || lost > 0) && §Bits64(sum)&1 == 0 {
		sum = §math.Nextafter(sum, §math.Copysign(§math.Inf(1), lost))
	}
	return float32(sum)
}

func §Bits32(x float32) uint32 { return *(*uint32)(§unsafe.Pointer(&x)) }

func §Bits64(x float64) uint64 { return *(*uint64)(§unsafe.Pointer(&x)) }

func §Float32(bits uint32) float32 { return *(*float32)(§unsafe.Pointer(&bits)) }

func §Float64(bits uint64) float64 { return *(*float64)(§unsafe.Pointer(&bits)) }

func §Move(to §unsafe.Pointer, toOffset int64, from §unsafe.Pointer, fromOffset, size int64) {
	if size != 0 {
		_ = append(§Bytes(to, toOffset, size)[:0], §Bytes(from, fromOffset, size)...)
	}
}

func §Fill(to §unsafe.Pointer, offset int64, value int8, size int64) {
	if size == 0 {
		return
	}
	data := §Bytes(to, offset, size)
	if value == 0 {
		for i := range data {
			data[i] = 0
		}
		return
	}
	for i := range data {
		data[i] = byte(value)
	}
}

func §Bytes(base §unsafe.Pointer, offset, size int64) []byte {
	const most = 1<<(31+16*(^uintptr(0)>>63)) - 1
	return (*[most]byte)(§unsafe.Pointer(uintptr(base) + uintptr(offset)))[:size:size]
}

// §Alloc returns memory that is aligned to 64 bytes. The byte before it gives its class of size.
func §Alloc(size int64) §unsafe.Pointer {
	if size < 0 || size > 1<<30 {
		return nil
	}
	class := §bits.Len64(uint64(size + 64))
	for i := range §Spare[class] {
		if slot := &§Spare[class][i]; §atomic.LoadPointer(slot) != nil {
			if p := §atomic.SwapPointer(slot, nil); p != nil {
				return p
			}
		}
	}
	if uint64(1)<<uint(class) > uint64(^uint(0)>>1) {
		return nil
	}
	block := make([]byte, uint64(1)<<uint(class))
	start := 64 - uintptr(§unsafe.Pointer(&block[0]))%64
	block[start-1] = byte(class)
	return §unsafe.Pointer(&block[start])
}

// §Free keeps a block for the next use, as long as those of its class take at most 16 MiB.
func §Free(p §unsafe.Pointer) {
	if p == nil {
		return
	}
	class := *(*byte)(§unsafe.Pointer(uintptr(p) - 1))
	for i := range §Spare[class] {
		if int64(i+1)<<class > 16<<20 || §atomic.CompareAndSwapPointer(&§Spare[class][i], nil, p) {
			return
		}
	}
}

var §Spare [32][32]§unsafe.Pointer

// §ParallelFor hands out the indices in order, to at most GOMAXPROCS goroutines, of which the caller is one.
// A panic in any of them goes on in the caller, once all have ended.
func §ParallelFor(body func(§unsafe.Pointer, int64), context §unsafe.Pointer, count int64) {
	var next int64
	work := func() {
		for i := §atomic.AddInt64(&next, 1); i <= count; i = §atomic.AddInt64(&next, 1) {
			body(context, i-1)
		}
	}
	panicOnFault := §SetPanicOnFault(false)
	§SetPanicOnFault(panicOnFault)
	most := int64(§runtime.GOMAXPROCS(0))
	ended := make(chan interface{}, most)
	running := int64(1)
	for ; running < count && running < most; running++ {
		go func() {
			defer func() { ended <- recover() }()
			§SetPanicOnFault(panicOnFault)
			work()
		}()
	}
	defer func() {
		var fault interface{}
		for ; running > 1; running-- {
			if other := <-ended; other != nil {
				fault = other
			}
		}
		if fault != nil {
			panic(fault)
		}
	}()
	work()
}

//go:linkname §SetPanicOnFault runtime/debug.setPanicOnFault
func §SetPanicOnFault(enabled bool) bool

// §Address returns the address that p had when frame, a variable on the stack, lay at origin.
func §Address(p §unsafe.Pointer, frame *byte, origin uintptr) uintptr {
	if uintptr(§unsafe.Pointer(frame)) != origin && §OnStack(p) {
		return uintptr(p) - uintptr(§unsafe.Pointer(frame)) + origin
	}
	return uintptr(p)
}

// §OnStack reports whether p points into the stack of this goroutine.
func §OnStack(p §unsafe.Pointer) bool { return §Base(p) == 1 }

//go:linkname §Base runtime.checkptrBase
//go:noescape
func §Base(p §unsafe.Pointer) uintptr

// §Hide returns p in a way that escape analysis cannot follow.
//
//go:linkname §Hide runtime.noescape
//go:noescape
func §Hide(p §unsafe.Pointer) §unsafe.Pointer`
