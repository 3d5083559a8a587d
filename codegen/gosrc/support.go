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
const support = `//go:nosplit
func §Bit(b bool) int8 {
	if b {
		return 1
	}
	return 0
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
	if (lost < 0 || lost > 0) && §math.Float64bits(sum)&1 == 0 {
		sum = §math.Nextafter(sum, §math.Copysign(§math.Inf(1), lost))
	}
	return float32(sum)
}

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

// §Alloc returns memory that is aligned to 64 bytes. The byte before it names its pool.
func §Alloc(size int64) §unsafe.Pointer {
	if size < 0 || size > 1<<30 {
		return nil
	}
	class := §bits.Len64(uint64(size + 64))
	if p, ok := §Pools[class].Get().(§unsafe.Pointer); ok {
		return p
	}
	if uint64(1)<<uint(class) > uint64(^uint(0)>>1) {
		return nil
	}
	block := make([]byte, uint64(1)<<uint(class))
	start := 64 - uintptr(§unsafe.Pointer(&block[0]))%64
	block[start-1] = byte(class)
	return §unsafe.Pointer(&block[start])
}

func §Free(p §unsafe.Pointer) {
	if p != nil {
		§Pools[*(*byte)(§unsafe.Pointer(uintptr(p) - 1))].Put(p)
	}
}

var §Pools [32]§sync.Pool

// §ParallelFor hands out the indices in order, to at most GOMAXPROCS goroutines, of which the caller is one.
// A panic in any of them goes on in the caller, once all have ended.
func §ParallelFor(body func(§unsafe.Pointer, int64), context §unsafe.Pointer, count int64) {
	var shared struct {
		next   int64
		done   §sync.WaitGroup
		failed §sync.Once
		fault  interface{}
	}
	work := func() {
		for i := §atomic.AddInt64(&shared.next, 1); i <= count; i = §atomic.AddInt64(&shared.next, 1) {
			body(context, i-1)
		}
	}
	for n, most := int64(1), int64(§runtime.GOMAXPROCS(0)); n < count && n < most; n++ {
		shared.done.Add(1)
		go func() {
			defer func() {
				if fault := recover(); fault != nil {
					shared.failed.Do(func() { shared.fault = fault })
				}
				shared.done.Done()
			}()
			work()
		}()
	}
	defer func() {
		if shared.done.Wait(); shared.fault != nil {
			panic(shared.fault)
		}
	}()
	work()
}

// §Escape makes the compiler keep what p points to off the stack, so that its address does not change.
//
//go:nosplit
func §Escape(p §unsafe.Pointer) {
	if §Sink.open {
		§Sink.p = p
	}
}

var §Sink struct {
	open bool
	p    §unsafe.Pointer
}`

// The processor is examined on first use: a kernel may run while its package's variables are being initialized.
const cpuSupport = `// §AVX2State is 0 if unknown, 1 if present and 2 if absent.
var §AVX2State uint32

func §HasAVX2() bool {
	state := §atomic.LoadUint32(&§AVX2State)
	if state == 0 {
		if state = 2; §DetectAVX2() {
			state = 1
		}
		§atomic.StoreUint32(&§AVX2State, state)
	}
	return state == 1
}

func §DetectAVX2() bool {
	const (
		basic    = 1<<12 | 1<<23 | 1<<27 | 1<<28 // FMA, POPCNT, OSXSAVE, AVX
		extended = 1<<3 | 1<<5 | 1<<8            // BMI1, AVX2, BMI2
		lzcnt    = 1 << 5
		saved    = 1<<1 | 1<<2 // the system saves the XMM and YMM registers
	)
	leaves, _, _ := §CPUID(0)
	_, _, features := §CPUID(1)
	_, more, _ := §CPUID(7)
	_, _, others := §CPUID(0x80000001)
	return leaves >= 7 && features&basic == basic && more&extended == extended && others&lzcnt != 0 && §XGETBV()&saved == saved
}

func §CPUID(leaf uint32) (a, b, c uint32)

func §XGETBV() uint32
`

const cpuAssembly = `
// func §CPUID(leaf uint32) (a, b, c uint32)
TEXT ·§CPUID(SB), NOSPLIT, $0-20
	MOVL leaf+0(FP), AX
	XORL CX, CX
	CPUID
	MOVL AX, a+8(FP)
	MOVL BX, b+12(FP)
	MOVL CX, c+16(FP)
	RET

// func §XGETBV() uint32
TEXT ·§XGETBV(SB), NOSPLIT, $0-4
	XORL CX, CX
	XGETBV
	MOVL AX, ret+0(FP)
	RET
`
