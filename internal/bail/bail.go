// Package bail unwinds a deep computation that has to give up, such as one whose step budget is
// spent. It is for use within one package, whose exported functions each defer Catch.
package bail

type unwinding struct{ err error }

// Out gives up with err, unless it is nil.
func Out(err error) {
	if err != nil {
		panic(unwinding{err})
	}
}

// Must returns v, or gives up with err.
func Must[T any](v T, err error) T {
	Out(err)
	return v
}

// Catch, when deferred, stores the error of a computation that gave up. Other panics go on.
func Catch(err *error) {
	switch p := recover().(type) {
	case nil:
	case unwinding:
		*err = p.err
	default:
		panic(p)
	}
}
