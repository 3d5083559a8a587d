package schedule

import (
	"fmt"
	"strings"
)

// A Detachment makes one store of a statement, with all that it needs, a statement of its own.
//
// In "for j { e = exp(x[j]); y[j] = e; sum += e }" the sum keeps all the work out of vectors, until it reads y[j] instead.
type Detachment struct {
	Stmt   string
	Access int
}

// String names the store.
func (d Detachment) String() string {
	return fmt.Sprintf("access %d of %s is detached", d.Access, d.Stmt)
}

// A Cut makes some operations of a statement, with all that they need, a statement of its own. That hands its results to the
// rest in new scalars.
//
// In "for j { y[j] = b(pow(a(x[j]), p)) }" the call keeps a and b out of vectors, until there is a cut on each side of it.
type Cut struct {
	Stmt string
	// Ops are places in the statement's body.
	Ops []int
}

// String names the operations.
func (c Cut) String() string { return fmt.Sprintf("the operations %v of %s come first", c.Ops, c.Stmt) }

// An Opening takes a condition on data to have one value throughout, which a pass over that data tests before the region.
//
// In "for i, k { if a[i][k] != 0 { for j { c[i][j] += a[i][k] * b[k][j] } } }" no order but the source's skips the
// same work as cheaply. Once a is known to have no zero, the nest is a plain product.
type Opening struct {
	Stmt string
	// Op is the place of the condition in the statement's body. It may need only arrays that the region does not write.
	Op    int
	Value bool
}

// String says what is taken to hold.
func (o Opening) String() string {
	return fmt.Sprintf("operation %d of %s is always %t", o.Op, o.Stmt, o.Value)
}

// A Private gives each iteration of the loops around a scalar's users a copy of its own, so that the
// scalar no longer orders them. Each such iteration must write the scalar before it reads it.
//
// In "for i { s = 0; for k { s += a[k][i] }; c[i] = s }" the loops cannot be interchanged, but they
// can once s lives in c[i], or in a scratch array s[i].
//
// Scalar may also name an array that each iteration fills before it reads it. That has no Home, and ends up as the last iteration leaves it.
type Private struct {
	Scalar string
	// Home, if not empty, names the scalar's last user. The copy lives in the element that this statement
	// overwrites with its access number Access, which nothing else may touch meanwhile.
	Home   string
	Access int
	// Dims is, without a Home, the number of dimensions of a scratch array. Its subscripts are the
	// innermost counters around the users, so the loops further out reuse it. Where all users share a
	// loop over blocks of such a counter, the array holds only one block.
	Dims int
}

// String says where the scalar lives.
func (p Private) String() string {
	if p.Home != "" {
		return fmt.Sprintf("%s lives in the element of access %d of %s", p.Scalar, p.Access, p.Home)
	}
	return fmt.Sprintf("%s lives in scratch memory%s", p.Scalar, strings.Repeat("[]", max(p.Dims, 0)))
}

// A Split cuts a statement into parts, which the tree then orders in its place.
type Split struct {
	Stmt string
	// Parts names the new statements. Their instances, which are in the tree's Domain, must together be
	// those of Stmt, each once.
	Parts []string
}

// String lists the parts.
func (s Split) String() string { return s.Stmt + " is split into " + strings.Join(s.Parts, ", ") }
