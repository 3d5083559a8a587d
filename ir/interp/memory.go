package interp

import (
	"encoding/binary"

	"github.com/facet/facet/ir"
)

// An address is an object's number, shifted left by objectShift, plus origin, plus an offset into the object.
// Objects are thus so far apart that a stray access lands in no other one.
const (
	objectShift = 36
	origin      = 1 << (objectShift - 1)
	maxObject   = 1 << 31 // bytes
	quarantine  = 1 << 16 // how many dead objects are remembered before their numbers are used again
	junk        = 0xa5
)

type objectKind uint8

const (
	noObject objectKind = iota
	staticObject
	constantObject
	stackObject
	heapObject
	scratchObject // from facet.alloc
)

type object struct {
	data   []byte
	kind   objectKind
	dead   bool
	code   *ir.Func
	broken error // why a variable that is dead could not be initialized
}

type hostSpan struct {
	start *byte
	size  int
}

type memory struct {
	objects []object
	retired []uint64 // oldest first
	allocas []uint64
	shared  map[hostSpan]uint64
}

func newMemory() memory { return memory{objects: make([]object, 1), shared: map[hostSpan]uint64{}} }

func (m *memory) add(o object) uint64 {
	if len(m.retired) > quarantine {
		address := m.retired[0]
		m.retired = m.retired[1:]
		*m.object(address) = o
		return address
	}
	m.objects = append(m.objects, o)
	return uint64(len(m.objects)-1)<<objectShift + origin
}

func (m *memory) allocate(size int64, kind objectKind) uint64 {
	if size < 0 || size >= maxObject {
		fail(ErrMemory, "an object of %d bytes", size)
	}
	data := make([]byte, size)
	if kind >= stackObject {
		fill(data, junk)
	}
	return m.add(object{data: data, kind: kind})
}

func fill(data []byte, value byte) {
	for i := range data {
		data[i] = value
	}
}

func (m *memory) release(address uint64) {
	o := m.object(address)
	o.data, o.dead = nil, true
	m.retired = append(m.retired, address)
}

// free releases an object of the given kind at the program's request.
func (m *memory) free(address uint64, kind objectKind) {
	if address == 0 {
		return
	}
	if o := m.object(address); o.kind != kind || o.dead || offset(address) != 0 {
		fail(ErrMemory, "freeing what the matching allocator did not return, or freeing it twice")
	}
	m.release(address)
}

func (m *memory) object(address uint64) *object {
	if id := address >> objectShift; id < uint64(len(m.objects)) {
		return &m.objects[id]
	}
	return &m.objects[0]
}

func offset(address uint64) int64 { return int64(address&(1<<objectShift-1)) - origin }

func (m *memory) readable(address uint64, size int64) []byte {
	o, at := m.object(address), offset(address)
	if size < 0 || at < 0 || size > int64(len(o.data))-at || o.dead {
		switch {
		case size == 0:
			return nil
		case o.kind == noObject:
			fail(ErrMemory, "address %#x is in no object", address)
		case o.broken != nil:
			panic(fault{o.broken})
		case o.dead:
			fail(ErrMemory, "use of an object after it was freed or its lifetime ended")
		}
		fail(ErrMemory, "%d bytes at offset %d of an object of %d bytes", size, at, len(o.data))
	}
	return o.data[at : at+size]
}

func (m *memory) writable(address uint64, size int64) []byte {
	if m.object(address).kind == constantObject && size != 0 {
		fail(ErrMemory, "write to a constant")
	}
	return m.readable(address, size)
}

func (m *memory) loadWord(address uint64, size int64) uint64 {
	data := m.readable(address, size)
	switch size {
	case 8:
		return binary.LittleEndian.Uint64(data)
	case 4:
		return uint64(binary.LittleEndian.Uint32(data))
	}
	var word uint64
	for i, b := range data {
		word |= uint64(b) << (8 * i)
	}
	return word
}

func (m *memory) storeWord(address uint64, size int64, word uint64) {
	data := m.writable(address, size)
	switch size {
	case 8:
		binary.LittleEndian.PutUint64(data, word)
	case 4:
		binary.LittleEndian.PutUint32(data, uint32(word))
	default:
		for i := range data {
			data[i] = byte(word >> (8 * i))
		}
	}
}

func (m *memory) cString(address uint64) string {
	var n int64
	for m.loadWord(address+uint64(n), 1) != 0 {
		n++
	}
	return string(m.readable(address, n))
}

// A cell is where one word of a value lies in memory.
type cell struct {
	offset uint64
	size   int64
	mask   uint64
}

func appendCells(cells []cell, layout ir.Layout, t ir.Type, at int64) []cell {
	switch {
	case t.Kind() == ir.KindStruct:
		for i, field := range t.Fields() {
			cells = appendCells(cells, layout, field, at+layout.FieldOffset(t, i))
		}
	case t.IsVector() && width(t.Elem())%8 != 0:
		fail(ErrUnsupported, "%s in memory", t)
	case isComposite(t):
		stride := layout.SizeOf(t.Elem())
		if t.IsVector() {
			stride = layout.StoreSize(t.Elem())
		}
		for i := range int64(t.Len()) {
			cells = appendCells(cells, layout, t.Elem(), at+i*stride)
		}
	case t.IsInt() || t.IsPtr() || t.IsFloat():
		for rest := width(t); rest > 0; rest, at = rest-64, at+8 {
			cells = append(cells, cell{uint64(at), int64(min(rest, 64)+7) / 8, lowBits(rest)})
		}
	default:
		fail(ErrUnsupported, "%s in memory", t)
	}
	return cells
}
