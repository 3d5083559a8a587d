package gossa

import (
	"fmt"
	"go/token"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/facet/facet/ir"
)

// A Nest is a loop as a function that returns nothing.
type Nest struct {
	// Func is the loop. Its module holds only it and what it uses.
	Func *ir.Func
	// Params says what each parameter of Func stands for. After those it has a pointer for each of the instance's
	// Guesses: the runtime's description of the Type, or the Func as a value.
	Params []Param
	// Types gives the type of each of the loop's Vars in this instance. It may be nil for a
	// [Shared] one that only dead code uses.
	Types []types.Type
	// Fused reports that some sum became llvm.fma.
	Fused bool
}

// A Param is a scalar of one of a loop's Vars, or the address of a [Shared] one.
type Param struct {
	Var    int   // index in the loop's Vars
	Offset int64 // of the scalar within the variable, in bytes
	// Result marks the address at which the scalar's final value is stored.
	Result bool
	// Origin marks a Result that is no part of the variable, but the int that comes out for an [Exchanged] one.
	Origin bool
}

// Lower makes a new module of the loop and all that it calls. Package variables are globals of the
// same name, after "path." if they are imported. Returning an error, from the loop or from a callee,
// is lowered as a panic is. If the loop has no IR the error is an [*Unsupported].
//
// Every product is rounded, as on amd64 below GOAMD64=v3.
func (in *Instance) Lower() (*Nest, error) { return in.LowerFused(nil) }

// LowerFused is like [Instance.Lower], for a target on which the compiler fuses as fuser says. That may be nil.
func (in *Instance) LowerFused(fuser Fuser) (*Nest, error) {
	nest, _, err := in.lower(fuser)
	return nest, err
}

// lower also returns what could be guessed, if that is why it fails.
func (in *Instance) lower(fuser Fuser) (_ *Nest, candidates []Guess, _ error) {
	nest := &Nest{}
	err := in.loop.fn.pkg.lowerWith(func(m *module) {
		defer func() { candidates = m.candidates }()
		m.pos = in.loop.Stmt.Pos()
		m.guesses = in.Guesses
		m.marksObjects = in.MarkObjects
		m.root = in.fn
		f := m.newFunction(callee{fn: in.fn})
		f.define(in.loop.fn.Name+".loop", ir.Void)
		nest.Func = f.ir
		f.declareVars(in.loop, nest)
		f.declareExpected()
		f.lowerBody()
		f.reportOrigins(in.loop, nest)
		if m.sourceScale != 1 {
			f.ir.Attrs = f.ir.Attrs.With(ir.Attr{Key: "facet-source-scale", Value: fmt.Sprint(m.sourceScale), Quoted: true})
		}
		nest.Fused = fuser != nil && m.fuse(fuser)
	})
	if err != nil {
		return nil, candidates, err
	}
	return nest, nil, nil
}

func (f *function) declareVars(l *Loop, nest *Nest) {
	params := f.ssa.Params
	for i, v := range l.Vars {
		if v.Mode == Shared {
			nest.Types, nest.Params = append(nest.Types, nil), append(nest.Params, Param{Var: i})
			address := f.ir.AddParam(v.Object.Name(), ir.Ptr)
			for _, free := range f.ssa.FreeVars {
				if free.Name() == v.Object.Name() {
					nest.Types[i], f.values[free] = elemOf(free.Type()), []ir.Value{address}
					address.Attrs = f.validPointer(f.sizes.Sizeof(nest.Types[i]))
				}
			}
			continue
		}
		nest.Types = append(nest.Types, params[0].Type())
		f.declareParam(params[0])
		for _, part := range f.leaves(params[0].Type()) {
			nest.Params = append(nest.Params, Param{Var: i, Offset: part.offset})
		}
		params = params[1:]
	}
	for i, v := range l.Vars {
		if v.Mode == Read || v.Mode == Shared {
			continue
		}
		for _, part := range f.leaves(nest.Types[i]) {
			if part.role == pointer || v.Mode == Exchanged {
				f.results = append(f.results, nil)
				continue
			}
			f.declareResult(v.Object.Name(), part)
			nest.Params = append(nest.Params, Param{Var: i, Offset: part.offset, Result: true})
		}
	}
	f.declareOrigins(l, nest)
}

// Lower makes a new module of the package's function called name, which is no method, and all
// that it calls. The function keeps its name. It returns a result that is one scalar, and stores the scalars of any
// other results through added parameters. If it has no IR the error is an [*Unsupported].
func (p *Package) Lower(name string) (*ir.Module, error) {
	if p.ssa == nil {
		return nil, fmt.Errorf("package %s has errors: %v", p.Source.PkgPath, p.Source.Errors)
	}
	fn := p.ssa.Func(name)
	if fn == nil || !isConcrete(fn) {
		return nil, fmt.Errorf("package %s has no function %s without type parameters", p.Source.PkgPath, name)
	}
	var lowered *ir.Module
	err := p.lowerWith(func(m *module) {
		m.pos = fn.Pos()
		m.lowerFunction(callee{fn: fn}, name, "")
		lowered = m.ir
	})
	return lowered, err
}

// A module is an ir.Module under construction.
type module struct {
	ir      *ir.Module
	prog    *program
	home    *types.Package
	sizes   types.Sizes
	intType ir.Type
	pos     token.Pos     // of what is being lowered
	root    *ssa.Function // the outlined loop, if that is what the module is for
	// unordered is set below a method that generic code calls. If that is a type parameter's, Go
	// initializes packages without regard to the variables it uses, so a guard must not name them.
	unordered bool

	// sourceScale is the time that the compiled loop takes, over what its IR would take if it were compiled as it is.
	sourceScale float64
	twinTag     string // of the assembly that is refused

	marksObjects bool
	nameable     []*types.Package
	guesses      []Guess
	candidates   []Guess // for the call that had no guess

	functions map[*ssa.Function][]*function
	leafCache map[types.Type][]leaf
	strings   map[string]*ir.Global
	dataTag   *ir.Node
	headerTag *ir.Node
	natural   *ir.Node // the range of a length

	arithmetic map[*ir.Instr]operator // on floats
	carried    map[*ir.Instr]bool     // the phis at the heads of loops
}

func (p *Package) lowerWith(lower func(*module)) (err error) {
	p.prog.lowering.Lock()
	defer p.prog.lowering.Unlock()
	m := &module{
		ir: ir.NewModule(p.Source.PkgPath), prog: p.prog, home: p.Source.Types, sizes: p.Source.TypesSizes, nameable: p.nameable, sourceScale: 1,
		functions: map[*ssa.Function][]*function{}, leafCache: map[types.Type][]leaf{}, strings: map[string]*ir.Global{},
		arithmetic: map[*ir.Instr]operator{}, carried: map[*ir.Instr]bool{},
	}
	m.intType = ir.IntType(8 * int(m.sizes.Sizeof(types.Typ[types.Int])))
	if m.ir.Layout, err = dataLayout(m.sizes, p.prog.goarch); err != nil {
		return err
	}
	root, zero := ir.Tuple(ir.StringField("go")), ir.Field{Value: ir.Int(ir.I64, 0)}
	tag := func(name string) *ir.Node {
		class := ir.Field{Node: ir.Tuple(ir.StringField(name), ir.Field{Node: root}, zero)}
		return ir.Tuple(class, class, zero)
	}
	m.dataTag, m.headerTag = tag("data"), tag("header")
	m.natural = ir.Tuple(ir.Field{Value: ir.Int(m.intType, 0)}, ir.Field{Value: minInt(m.intType)})
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *Unsupported:
			err = fault
		default:
			err = fmt.Errorf("%s: internal error in gossa: %v", p.Source.Fset.Position(m.pos), fault)
		}
	}()
	lower(m)
	return nil
}

func minInt(t ir.Type) *ir.Const { return ir.Int(t, math.MinInt64>>(64-t.Bits())) }

// refuse gives up on the whole module; lowerWith turns it into an error.
func (m *module) refuse(kind, format string, args ...any) {
	panic(&Unsupported{Pos: m.prog.ssa.Fset.Position(m.pos), Kind: kind, Message: fmt.Sprintf(format, args...), Tag: m.twinTag})
}

func (m *module) validPointer(size int64) ir.Attrs {
	attrs := ir.Attrs{{Key: "nonnull"}}
	if size > 0 {
		attrs = attrs.With(ir.Attr{Key: "dereferenceable", Value: fmt.Sprint(size)})
	}
	return attrs
}

func (m *module) panicFunc() *ir.Func {
	f := m.ir.Declare("go.panic", ir.FuncType(ir.Void))
	f.Attrs = ir.Attrs{{Key: "cold"}, {Key: "noreturn"}, {Key: "nounwind"}}
	return f
}

func (m *module) global(g *ssa.Global) ir.Value {
	name := g.Name()
	if owner := g.Pkg.Pkg; owner != m.home {
		if !token.IsExported(name) || !slices.Contains(m.home.Imports(), owner) {
			m.refuse("ForeignVariable", "the variable %s.%s cannot be named in package %s", owner.Name(), name, m.home.Name())
		}
		name = owner.Path() + "." + name
	} else if m.unordered && m.root != nil {
		m.refuse("Generic", "naming %s outside the method could change the order in which the package is initialized", name)
	}
	if known := m.ir.Global(name); known != nil {
		return known
	}
	global := m.ir.NewGlobal(name, m.storage(elemOf(g.Type())), nil)
	if global.Name() != name {
		m.refuse("ShadowedName", "the name of variable %s is taken", name)
	}
	return global
}

func (m *module) stringData(text string) ir.Value {
	if text == "" {
		return ir.Zero(ir.Ptr)
	}
	if m.strings[text] == nil {
		bytes := ir.Bytes(text)
		g := m.ir.NewGlobal("go.string", bytes.Type(), bytes)
		g.Linkage, g.Constant = "private", true
		m.strings[text] = g
	}
	return m.strings[text]
}
