package transform

import "github.com/facet/facet/ir/analysis/loops"

// A Direction says which way code leaves a loop.
type Direction uint8

const (
	// Hoist moves code to the preheader.
	Hoist Direction = iota
	// Sink moves code to the exit blocks.
	Sink
)

const (
	defaultClobberWalks = 100
	defaultAccesses     = 250
)

// LICMLimits bounds the effort spent on one loop, with two caps. Past that on clobber walks, a
// load's defining access is taken as its clobber. Past that on the loop's memory accesses, no
// memory is promoted and no load sinks. Past either, stores stay where they are.
type LICMLimits struct {
	direction       Direction
	walksLeft       int
	tooManyAccesses bool
}

// NewLICMLimits returns the default limits for l: 100 walks and 250 accesses.
func NewLICMLimits(direction Direction, l *loops.Loop) *LICMLimits {
	return NewLICMLimitsWith(direction, l, defaultClobberWalks, defaultAccesses)
}

// NewLICMLimitsWith returns limits with the given caps. It counts the accesses of l now.
func NewLICMLimitsWith(direction Direction, l *loops.Loop, maxClobberWalks, maxAccesses int) *LICMLimits {
	return &LICMLimits{direction, maxClobberWalks, len(accessesOf(l)) > maxAccesses}
}

// SetDirection changes the way in which code moves. The walks already made still count.
func (l *LICMLimits) SetDirection(direction Direction) { l.direction = direction }

// TooManyAccesses reports whether the loop was over the cap on accesses.
func (l *LICMLimits) TooManyAccesses() bool { return l.tooManyAccesses }

// TooManyClobberWalks reports whether the walks are used up.
func (l *LICMLimits) TooManyClobberWalks() bool { return l.walksLeft <= 0 }

func (l *LICMLimits) exceeded() bool { return l.TooManyAccesses() || l.TooManyClobberWalks() }

func (l *LICMLimits) takeWalk() bool {
	if l.TooManyClobberWalks() {
		return false
	}
	l.walksLeft--
	return true
}
