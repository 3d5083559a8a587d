package ir

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// A Layout gives the sizes and alignments of types, in bytes. The zero Layout is that of a 64-bit little-endian
// machine on which every scalar is aligned to its size.
type Layout struct {
	text      string
	bigEndian bool
	rules     []layoutRule
}

// A layoutRule is an entry such as i64:64 or p1:32:32. Later rules win.
type layoutRule struct {
	class       byte // 'i', 'f', 'v' or 'p'
	key         int  // width in bits, or address space
	size, align int64
}

// An extent is the size and alignment of a type under one layout.
type extent struct {
	layout      string
	size, align int64
}

// ParseLayout reads an LLVM data layout string.
func ParseLayout(text string) (Layout, error) {
	l := Layout{text: text}
	if text == "" {
		return l, nil
	}
	l.rules = []layoutRule{{class: 'i', key: 64, align: 4}} // LLVM's default
	for spec := range strings.SplitSeq(text, "-") {
		if spec == "" {
			return Layout{}, fmt.Errorf("empty entry in data layout %q", text)
		}
		l.bigEndian = l.bigEndian || spec == "E"
		if !strings.Contains("ifvp", spec[:1]) {
			continue
		}
		var numbers []int64
		for i, field := range strings.Split(strings.TrimLeft(spec[1:], "ue"), ":") {
			n, err := strconv.ParseUint(field, 10, 24)
			if err != nil && (i > 0 || field != "") || i > 0 && i < 3 && (n == 0 || n%8 != 0) {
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
func (l Layout) FieldOffset(t Type, i int) int64 {
	offset, _ := l.measureFields(t, i)
	if t.Packed() {
		return offset
	}
	return roundUp(offset, l.AlignOf(t.Member(i)))
}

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
		size = int64(t.Bits()+7) / 8
		if r, ok := l.rule('i', t.Bits()); ok {
			return size, r.align
		}
		if size == powerOfTwoAbove(size) && size <= 8 && t.Bits()%8 == 0 || size == 1 {
			return size, size
		}
		// An odd width is aligned like the next wider one that has a rule, or else like the widest.
		if _, wide := l.rule('i', 128); wide && size > 8 {
			return size, l.AlignOf(IntType(128))
		}
		return size, l.AlignOf(IntType(8 * int(min(powerOfTwoAbove(size), 8))))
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
		e := t.d.extent.Load()
		if e == nil || e.layout != l.text {
			size, align = l.measureFields(t, len(t.Fields()))
			e = &extent{l.text, roundUp(size, align), align}
			t.d.extent.Store(e)
		}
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

// measureFields returns the end and the greatest alignment of the first n fields.
func (l Layout) measureFields(t Type, n int) (end, align int64) {
	align = 1
	for _, field := range t.Fields()[:n] {
		size, a := l.measure(field)
		if !t.Packed() {
			end, align = roundUp(end, a), max(align, a)
		}
		end += roundUp(size, a)
	}
	return end, align
}

func roundUp(n, multiple int64) int64 { return (n + multiple - 1) / multiple * multiple }

func powerOfTwoAbove(n int64) int64 { return 1 << bits.Len64(uint64(max(n, 1)-1)) }
