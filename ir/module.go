package ir

import (
	"slices"
	"strconv"
)

// A Module is a translation unit. The zero Module is empty and ready to use.
type Module struct {
	Name       string // where the module was read from, for messages
	SourceFile string
	Triple     string
	Layout     Layout
	Types      []Type // named structs
	Metadata   []NamedMetadata
	Lines      []string // top-level text kept as it is: comdats and module asm

	funcs   []*Func
	globals []*Global
	removed bool // funcs still lists removed functions
	symbols map[string]Value
	suffix  int
}

// NewModule returns an empty module.
func NewModule(name string) *Module { return &Module{Name: name, SourceFile: name} }

// Funcs returns the functions, declarations included, in order. Adding or removing one leaves the slice as it is.
func (m *Module) Funcs() []*Func {
	if m.removed {
		m.funcs = slices.DeleteFunc(slices.Clone(m.funcs), func(f *Func) bool { return f.module != m })
		m.removed = false
	}
	return slices.Clip(m.funcs)
}

// Globals returns the variables and aliases, in order.
func (m *Module) Globals() []*Global { return slices.Clip(m.globals) }

// Func returns the function called name, or nil.
func (m *Module) Func(name string) *Func {
	f, _ := m.symbols[name].(*Func)
	return f
}

// Global returns the variable or alias called name, or nil.
func (m *Module) Global(name string) *Global {
	g, _ := m.symbols[name].(*Global)
	return g
}

// claim enters v under name, or under name with a numeric suffix if that is taken.
func (m *Module) claim(name string, v Value) string {
	if m.symbols == nil {
		m.symbols = map[string]Value{}
	}
	unique := name
	for unique == "" || m.symbols[unique] != nil {
		m.suffix++
		unique = name + "." + strconv.Itoa(m.suffix)
	}
	m.symbols[unique] = v
	return unique
}

// NewFunc adds a function of the given FuncType, which is a declaration until it has a block. A name that is taken gets
// a numeric suffix.
func (m *Module) NewFunc(name string, sig Type) *Func {
	f := &Func{sig: sig, nextValue: len(sig.Params())}
	f.module, f.name = m, m.claim(name, f)
	f.intrinsic = intrinsicName(f.name)
	params := make([]Param, len(sig.Params()))
	f.Params = make([]*Param, len(params))
	for i, t := range sig.Params() {
		params[i] = Param{typ: t, fn: f, index: i}
		f.Params[i] = &params[i]
	}
	m.funcs = append(m.funcs, f)
	return f
}

// Declare returns the function called name, and first declares it if the module has none.
func (m *Module) Declare(name string, sig Type) *Func {
	if f := m.Func(name); f != nil {
		return f
	}
	return m.NewFunc(name, sig)
}

// FreeName gives another name to the local function or global called name, if there is one, so that an external one
// can be declared.
func (m *Module) FreeName(name string) {
	var s *Symbol
	switch v := m.symbols[name].(type) {
	case *Func:
		s = &v.Symbol
	case *Global:
		s = &v.Symbol
	}
	if s != nil && s.IsLocal() {
		s.name = m.claim(name, m.symbols[name])
		delete(m.symbols, name)
	}
}

// RemoveFunc deletes f and its body, in time proportional to the body. Nothing else may refer to f.
func (m *Module) RemoveFunc(f *Func) {
	if f.module != m {
		return
	}
	f.DropBody()
	delete(m.symbols, f.name)
	f.module, m.removed = nil, true
}

// NewGlobal adds a variable that holds a t. With a nil init it is defined elsewhere. A name that is taken gets a
// numeric suffix.
func (m *Module) NewGlobal(name string, t Type, init Value) *Global {
	g := &Global{ElemType: t, Init: init}
	g.module, g.name = m, m.claim(name, g)
	Pin(init)
	m.globals = append(m.globals, g)
	return g
}

// A Symbol is what functions and globals have in common.
type Symbol struct {
	Linkage     string // "internal", "linkonce_odr"…; empty for external linkage
	Qualifiers  string // what follows the linkage, as written: "dso_local hidden"
	UnnamedAddr string // "unnamed_addr", "local_unnamed_addr" or empty
	AddrSpace   int
	Trailer     Text // section, comdat, personality and the like, as written
	Metadata    Attachments
	Pos         Pos
	uses
	module *Module
	name   string
	pinned bool
}

// Name returns the symbol's name, without the @.
func (s *Symbol) Name() string { return s.name }

// Ref returns @name.
func (s *Symbol) Ref() string { return "@" + quoteName(s.name) }

// Type returns the type of the symbol's address.
func (s *Symbol) Type() Type { return PtrType(s.AddrSpace) }

// Module returns the module that holds the symbol, or nil after its removal.
func (s *Symbol) Module() *Module { return s.module }

// IsLocal reports whether other modules cannot name the symbol.
func (s *Symbol) IsLocal() bool { return s.Linkage == "internal" || s.Linkage == "private" }

// IsInterposable reports whether the linker may replace the definition with one that behaves differently.
func (s *Symbol) IsInterposable() bool {
	return s.Linkage == "weak" || s.Linkage == "linkonce" || s.Linkage == "common" || s.Linkage == "extern_weak"
}

// Pinned reports whether a constant, an initializer or metadata has referred to the symbol. Uses does not list those.
func (s *Symbol) Pinned() bool { return s.pinned }

// Pin records that v, if it is a function or global, is referred to from outside any instruction.
func Pin(v Value) {
	switch v := v.(type) {
	case *Func:
		v.pinned = true
	case *Global:
		v.pinned = true
	}
}

// A Global is a variable or an alias. As a value it is its address.
type Global struct {
	Symbol
	ElemType    Type
	Init        Value // nil for a declaration; for an alias, what it stands for
	Constant    bool
	Alias       string // "alias" or "ifunc" if the global is not a variable, and so may share its address with another
	ThreadLocal string // "thread_local", with its model if any; or empty
	External    bool   // externally_initialized
	Align       int64
	Attrs       Attrs
}

func (g *Global) String() string { return g.Ref() }
