package facet

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/facet/facet/codegen/native"
	"github.com/facet/facet/ir"
	"github.com/facet/facet/ir/target"
	"github.com/facet/facet/ir/transform"
)

// A Program is a module as machine code in this process. Any number of goroutines may call it at once.
//
// The IR's own loads and stores are trusted: nothing tests them against the lengths of slices. One that leaves its array
// corrupts the process or ends it, as in C.
type Program struct {
	// Report says what happened to each loop.
	Report *Report

	code *native.Program
}

// Compile optimizes module for this processor, and makes its functions callable, except those that are internal or
// private. It needs no cgo, no other program and no file. Like [Optimize] it rewrites the module, to which the program
// then does not refer.
//
// Where it cannot work at all, its error wraps [errors.ErrUnsupported]. IR that has no machine code is an [*ir.Error].
func Compile(ctx context.Context, module *ir.Module, options Options) (*Program, error) {
	if module == nil || ctx == nil {
		return nil, errors.New("the module or the context is nil")
	}
	if options.PerfMonitoring {
		return nil, errors.New("Options.PerfMonitoring needs a C library, which compiled code does not have")
	}
	host, err := hostTarget(options.Target)
	if err != nil {
		return nil, err
	}
	if !options.Verified {
		if err := ir.Verify(module); err != nil {
			return nil, err
		}
	}
	options.Target = &host
	options.Verified = true
	options.Detect.MinPerLoopInsts = cmp.Or(options.Detect.MinPerLoopInsts, 1) // no other compiler will vectorize a single loop
	options.KeepRuntimeCalls = true

	native.Expose(module, options.Externals)
	given := map[*ir.Func]bool{}
	for _, f := range module.Funcs() {
		given[f] = true
	}
	report, err := Optimize(ctx, module, options)
	if err != nil {
		return nil, err
	}
	for f := range given { // no other compiler will tidy what Optimize has left as it was
		transform.Cleanup(f)
		transform.LICM(f, transform.LICMOptions{KeepAddresses: true})
	}
	// A named pipeline may add functions of any kind.
	isGenerated := func(f *ir.Func) bool { return f.Module() == module && !given[f] && options.Register == nil }
	code, err := native.Load(ctx, module, native.Options{Externals: options.Externals, HasBriefVectorLoops: isGenerated})
	if err != nil {
		return nil, err
	}
	return &Program{report, code}, nil
}

// hostTarget returns this processor, or what the caller asked for if that can run on it.
func hostTarget(asked *target.Target) (target.Target, error) {
	host, err := native.Target()
	if err != nil || asked == nil {
		return host, err
	}
	if widest := max(host.VectorBits, host.WideBits); asked.VectorBits > widest {
		return host, fmt.Errorf("Options.Target has vectors of %d bits, but compiled code has at most %d", asked.VectorBits, widest)
	}
	t := *asked
	t.SimpleBackEnd = true
	t.WideBits = min(t.WideBits, host.WideBits)
	t.MaxVectorTrips = host.MaxVectorTrips
	return t, nil
}

// Call runs a function.
//
// An integer parameter takes any Go integer that fits, a floating-point one a Go float that it holds exactly, and a
// pointer a slice, a pointer or nil. The result is nil for void, and otherwise a bool, an int8 to int64, a float32, a
// float64 or an unsafe.Pointer. See [native.Program.Call] for vectors and structs.
//
// A division by zero, unreachable and stack overflow come back as a [*Fault].
func (p *Program) Call(name string, args ...any) (any, error) {
	return p.code.Call(context.Background(), name, args...)
}

// CallContext is [Program.Call], but stops the code once ctx is done, and then returns ctx.Err().
func (p *Program) CallContext(ctx context.Context, name string, args ...any) (any, error) {
	return p.code.Call(ctx, name, args...)
}

// Close frees the program's memory, once the calls that are running have ended. Later calls fail. A program that
// becomes unreachable is closed by the collector.
func (p *Program) Close() error { return p.code.Close() }

// A Fault ends a call at some place in the source. It wraps an error of package native, or that of an external function.
type Fault = native.Fault

// A Func is a function of a program whose types have been checked. Its Call is quick and allocates nothing.
type Func[Args, Result any] = native.Func[Args, Result]

// Bind checks a function against two Go types. Args is a struct with a field for each parameter, or the type of the
// only one. Result is struct{} for void.
func Bind[Args, Result any](p *Program, name string) (*Func[Args, Result], error) {
	return native.Bind[Args, Result](p.code, name)
}
