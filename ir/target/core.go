package target

// A Timing is the cycles until an operation's result is ready, and until the next of its kind can start.
type Timing struct{ Latency, Interval float64 }

// A Core holds the figures, in cycles, by which plans are priced. Vector operations take as long as
// scalar ones. docs/performance.md says how to compare the predictions with measurements.
type Core struct {
	// Simple is integer addition, logic and comparison. Intricate is a minimum, a rotation and their like,
	// which take up to two instructions.
	Simple, Intricate Timing
	// Multiply is of integers. Float is an addition, multiplication or conversion.
	Multiply, Float, MultiplyAdd Timing
	// DivideByConstant and Divide are of integers.
	DivideByConstant, Divide, FloatDivide, SquareRoot Timing
	// Call is a function of the mathematical library.
	Call Timing

	// Access and VectorAccess are a load or store that hits the L1 cache, and LaneLoad and Lane
	// are one lane of a vector that is loaded by itself, or stored or moved by itself.
	Access, VectorAccess, LaneLoad, Lane float64
	// MaskedStore stores some lanes of a vector. MaskBits is the narrowest lane for which the processor
	// has such an instruction, or zero if it has none.
	MaskedStore float64
	MaskBits    int
	// WideMultiply reports that vectors of 64-bit integers can be multiplied by one instruction.
	WideMultiply bool
	// ExtremesKeepNaN says that one instruction takes the greater or the lesser of two floats, and passes a NaN on.
	ExtremesKeepNaN bool
	// Forward is the wait of a load for what was just stored.
	Forward float64
	// Branch is one that is predicted.
	Branch float64
	// Overlap is the number of operations that can wait for their operands at once.
	Overlap float64

	// L2Byte, L3Byte and MemoryByte are a byte of a stream that comes from there.
	L2Byte, L3Byte, MemoryByte float64
	// L2Line and FarLine are a cache line that is fetched for one element, from L2 and from beyond it.
	L2Line, FarLine float64
	// PageMiss is finding a page's address, among more pages than L3 holds.
	PageMiss float64
	// L3 is the bytes of the last cache that one core can count on.
	L3 int
	// FreshByte is a byte of a page that the system has to provide.
	FreshByte float64
	// Wake is handing work to other threads and waiting for them.
	Wake float64
}

// zen3 is an AMD Zen 3. The timings are those of LLVM's scheduling model for it, as llvm-mca -mcpu=znver3
// prints them, rounded up where the other operations of a loop compete for the same units. The rest is measured.
// It stands for all processors but Arm's.
func zen3() Core {
	return Core{
		Simple:           Timing{1, 0.25},
		Intricate:        Timing{1.5, 0.4},
		Multiply:         Timing{3, 0.5},
		Float:            Timing{3, 0.35},
		MultiplyAdd:      Timing{4, 0.5},
		DivideByConstant: Timing{7, 1.5},
		Divide:           Timing{14, 7},
		FloatDivide:      Timing{13, 4.5},
		SquareRoot:       Timing{20, 8},
		Call:             Timing{40, 20},

		Access:       0.35,
		VectorAccess: 0.5,
		LaneLoad:     0.6,
		Lane:         1,
		MaskedStore:  12,
		Forward:      5,
		Branch:       0.5,
		Overlap:      100,

		L2Byte:     0.025,
		L3Byte:     0.05,
		MemoryByte: 0.2,
		L2Line:     1,
		FarLine:    2,
		PageMiss:   10,
		L3:         16 << 20,
		FreshByte:  0.25,
		Wake:       20_000,
	}
}

// neoverseV1 is the core of AWS Graviton 3. Like Apple's it has four vector units, so a tile that keeps it busy does
// for those with two. The timings are from Arm's Neoverse V1 Software Optimization Guide, by way of the model that LLVM
// makes of it, as llvm-mca -mcpu=neoverse-v1 prints them. Where a scalar and a vector differ, the slower counts or a
// figure between the two. Nothing was measured, so the figures for memory and threads are those of zen3.
func neoverseV1() Core {
	c := zen3()
	c.Simple = Timing{1.5, 0.25}
	c.Intricate = Timing{2, 0.4}
	c.Multiply = Timing{3, 0.5}
	c.Float = Timing{2.5, 0.25}
	c.MultiplyAdd = Timing{4, 0.25}
	c.DivideByConstant = Timing{7, 1.5}
	c.Divide = Timing{20, 5}
	c.FloatDivide = Timing{15, 3.5}
	c.SquareRoot = Timing{16, 3.5}
	c.Access = 0.35
	c.VectorAccess = 0.4 // three loads a cycle, or two stores
	c.LaneLoad = 0.6     // a load, and a move into the lane
	c.Lane = 1
	c.Forward = 6
	c.ExtremesKeepNaN = true
	return c
}

// HasMasks reports whether one instruction can store some lanes of a vector, if they have so many bits.
func (c Core) HasMasks(bits int) bool { return c.MaskBits > 0 && bits >= c.MaskBits }

// withMasks returns the core with masked stores for lanes of at least so many bits.
func (c Core) withMasks(bits int) Core {
	c.MaskBits = bits
	return c
}

// withAVX512 returns the core with masks for every lane, which cost no more than two plain stores.
func (c Core) withAVX512() Core {
	c = c.withMasks(8)
	c.MaskedStore = 2
	c.WideMultiply = true
	return c
}

// withLongVectors returns the core with vectors as long as a cache line, so that most accesses touch two.
func (c Core) withLongVectors() Core {
	c.VectorAccess = 1
	return c
}
