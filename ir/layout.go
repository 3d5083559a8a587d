package ir

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// A Layout gives the sizes and alignments of types, in bytes. The zero Layout is that of a 64-bit little-endian
// machine on which every scalar is aligned to its size, up to 16 bytes.
type Layout struct {
	text      string
	bigEndian bool
	rules     []layoutRule
}

// A layoutRule is an entry such as i64:64 or p1:32:32. Later rules win.
type layoutRule struct {
	class       byte // 'i', 'f', 'v', 'p' or 'a'
	key         int  // width in bits, or address space
	size, align int64
}

// An extent is the shape of a struct under one layout.
type extent struct {
	layout      string
	size, align int64
	offsets     []int64
}

// ParseLayout reads an LLVM data layout string.
func ParseLayout(text string) (Layout, error) {
	l := Layout{text: text}
	if text == "" {
		return l, nil
	}
	l.rules = []layoutRule{{'i', 8, 0, 1}, {'i', 16, 0, 2}, {'i', 32, 0, 4}, {'i', 64, 0, 4}} // LLVM's defaults
	for spec := range strings.SplitSeq(text, "-") {
		if spec == "" {
			return Layout{}, fmt.Errorf("empty entry in data layout %q", text)
		}
		l.bigEndian = l.bigEndian || spec == "E"
		if !strings.Contains("ifvpa", spec[:1]) {
			continue
		}
		var numbers []int64
		for i, field := range strings.Split(strings.TrimLeft(spec[1:], "ue"), ":") {
			n, err := strconv.ParseUint(field, 10, 24)
			if err != nil && (i > 0 || field != "") || i > 0 && i < 3 && (n == 0 && spec[0] != 'a' || n%8 != 0) {
				return Layout{}, fmt.Errorf("malformed entry %q in data layout", spec)
			}
			numbers = append(numbers, int64(n))
		}
		switch {
		case spec[0] == 'p' && len(numbers) >= 3:
			l.rules = append(l.rules, layoutRule{'p', int(numbers[0]), numbers[1] / 8, numbers[2] / 8})
		case spec[0] != 'p' && len(numbers) >= 2:
			l.rules = append(l.rules, layoutRule{spec[0], int(numbers[0]), 0, numbers[1] / 8})
		default:
			return Layout{}, fmt.Errorf("malformed entry %q in data layout", spec)
		}
	}
	return l, nil
}

// String returns the layout in LLVM's notation.
func (l Layout) String() string { return l.text }

// BigEndian reports whether the most significant byte comes first.
func (l Layout) BigEndian() bool { return l.bigEndian }

func (l Layout) rule(class byte, key int) (layoutRule, bool) {
	for i := len(l.rules) - 1; i >= 0; i-- {
		if r := l.rules[i]; r.class == class && r.key == key {
			return r, true
		}
	}
	return layoutRule{}, false
}

// SizeOf returns the distance between neighbours in an array of t. It is 0 for a type without a known size.
func (l Layout) SizeOf(t Type) int64 {
	size, align := l.measure(t)
	return roundUp(size, align)
}

// StoreSize returns the number of bytes that a load or store of t touches.
func (l Layout) StoreSize(t Type) int64 {
	size, _ := l.measure(t)
	return size
}

// AlignOf returns the alignment that the ABI gives t.
func (l Layout) AlignOf(t Type) int64 {
	_, align := l.measure(t)
	return align
}

// FieldOffset returns the offset of field i in the struct type t.
func (l Layout) FieldOffset(t Type, i int) int64 { return l.structExtent(t).offsets[i] }

func (l Layout) measure(t Type) (size, align int64) {
	switch t.Kind() {
	case KindPtr:
		for _, space := range [...]int{t.AddrSpace(), 0} {
			if r, ok := l.rule('p', space); ok {
				return r.size, r.align
			}
		}
		return 8, 8
	case KindInt:
		return int64(t.Bits()+7) / 8, l.intAlign(t.Bits())
	case KindFloat:
		return l.measureBits('f', t.Bits())
	case KindVector:
		if t.Elem().IsPtr() {
			return l.measureBits('v', t.Len()*8*int(l.SizeOf(t.Elem())))
		}
		return l.measureBits('v', t.Bits())
	case KindArray:
		size, align = l.measure(t.Elem())
		return roundUp(size, align) * int64(t.Len()), align
	case KindStruct:
		e := l.structExtent(t)
		return e.size, e.align
	}
	return 0, 1
}

func (l Layout) measureBits(class byte, width int) (size, align int64) {
	size = int64(width+7) / 8
	if r, ok := l.rule(class, width); ok {
		return size, r.align
	}
	return size, powerOfTwoAbove(size)
}

// intAlign follows the narrowest rule that is wide enough, or else the widest.
func (l Layout) intAlign(width int) int64 {
	best := layoutRule{align: min(powerOfTwoAbove(int64(width+7)/8), 16)} // for the zero Layout
	for _, r := range l.rules {
		if r.class == 'i' && (best.key < width && r.key >= best.key || width <= r.key && r.key <= best.key) {
			best = r
		}
	}
	return best.align
}

func (l Layout) structExtent(t Type) *extent {
	if e := t.d.extent.Load(); e != nil && e.layout == l.text {
		return e
	}
	e := &extent{layout: l.text, align: 1, offsets: make([]int64, len(t.Fields()))}
	for i, field := range t.Fields() {
		size, align := l.measure(field)
		if !t.Packed() {
			e.size, e.align = roundUp(e.size, align), max(e.align, align)
		}
		e.offsets[i] = e.size
		e.size += roundUp(size, align)
	}
	e.size = roundUp(e.size, e.align)
	if r, ok := l.rule('a', 0); ok && !t.Packed() {
		e.align = max(e.align, r.align)
	}
	t.d.extent.Store(e)
	return e
}

func roundUp(n, multiple int64) int64 { return (n + multiple - 1) / multiple * multiple }

func powerOfTwoAbove(n int64) int64 { return 1 << bits.Len64(uint64(max(n, 1)-1)) }
