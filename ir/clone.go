package ir

import "slices"

// Clone returns a copy of the instruction, with the same operands and successors, in no block and without debug records.
func (in *Instr) Clone() *Instr { return in.CloneWith(in.typ, in.args...) }

// CloneWith is like Clone, but gives the copy another type and other operands.
func (in *Instr) CloneWith(t Type, args ...Value) *Instr {
	c := NewInstr(in.Op, t, args...)
	c.Pred, c.Flags, c.Name, c.Align, c.ElemType = in.Pred, in.Flags, in.Name, in.Align, in.ElemType
	c.Pos, c.Loc, c.Metadata, c.blocks = in.Pos, in.Loc, in.Metadata, slices.Clone(in.blocks)
	if r := in.rare; r != nil && (in.IsCall() || r.template != "" || r.indices != nil) {
		c.rare = &rareFields{call: r.call, template: r.template, indices: r.indices}
		c.rare.call.ArgAttrs = slices.Clone(r.call.ArgAttrs)
	}
	return c
}

// A CloneMap takes values and blocks to their copies. The zero CloneMap is ready to use.
type CloneMap struct {
	Values map[Value]Value
	Blocks map[*Block]*Block
}

// Set makes to stand for from.
func (m *CloneMap) Set(from, to Value) {
	if m.Values == nil {
		m.Values = map[Value]Value{}
	}
	m.Values[from] = to
}

// Value returns what stands for v, which is v itself if nothing does.
func (m *CloneMap) Value(v Value) Value {
	if c, ok := m.Values[v]; ok {
		return c
	}
	return v
}

// Block returns what stands for b, which is b itself if nothing does.
func (m *CloneMap) Block(b *Block) *Block {
	if c, ok := m.Blocks[b]; ok {
		return c
	}
	return b
}

// CloneBlocks appends copies of blocks to f and returns them. Operands, successors, incoming blocks and debug records
// go through m, which gains the copies. Edges may lead out of the copies: the phis that they reach are not changed.
// Metadata nodes are shared with the originals, and a block address still names the original.
func CloneBlocks(f *Func, blocks []*Block, m *CloneMap) []*Block {
	if m.Blocks == nil {
		m.Blocks = make(map[*Block]*Block, len(blocks))
	}
	copies := make([]*Block, len(blocks))
	for i, b := range blocks {
		copies[i] = f.NewBlock(b.Name)
		m.Blocks[b] = copies[i]
	}
	for i, b := range blocks {
		for in := b.first; in != nil; in = in.next {
			c := in.CloneWith(in.typ)
			for j, to := range c.blocks {
				c.blocks[j] = m.Block(to)
			}
			copies[i].Append(c)
			m.Set(in, c)
		}
	}
	for i, b := range blocks {
		for in, c := b.first, copies[i].first; in != nil; in, c = in.next, c.next {
			c.args, c.slots = make([]Value, len(in.args)), make([]int32, len(in.args))
			for j, v := range in.args {
				c.SetArg(j, m.Value(v))
			}
			c.SetDebugRecords(m.records(in.DebugRecords()))
		}
	}
	return copies
}

func (m *CloneMap) records(records []*DebugRecord) []*DebugRecord {
	var copies []*DebugRecord
	for _, r := range records {
		c := *r
		c.Fields = m.fields(r.Fields)
		copies = append(copies, &c)
	}
	return copies
}

func (m *CloneMap) fields(fields []Field) []Field {
	fields = slices.Clone(fields)
	for i, f := range fields {
		if f.Value != nil {
			fields[i].Value = m.Value(survivor(f.Value))
		} else if f.Node != nil && f.Node.Kind == "DIArgList" {
			fields[i].Node = &Node{Kind: f.Node.Kind, Fields: m.fields(f.Node.Fields)}
		}
	}
	return fields
}
