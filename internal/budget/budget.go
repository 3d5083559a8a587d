// Package budget bounds work in steps rather than seconds, so that the outcome
// is the same on every machine. Between 50,000 and 100,000 steps make a millisecond.
// Memory that stays in use is charged as steps too, so one limit bounds both.
package budget

import "errors"

// ErrSpent reports that a computation ran out of steps.
var ErrSpent = errors.New("the step budget is spent")

// A Budget counts steps against a limit. A nil *Budget has no limit and counts
// nothing. A Budget is not safe for concurrent use.
type Budget struct {
	limit, used int64
	parent      *Budget
}

// New returns a budget of the given number of steps.
func New(steps int64) *Budget { return &Budget{limit: steps} }

// Limit returns a budget of at most the given number of steps, which charges b too.
func (b *Budget) Limit(steps int64) *Budget { return &Budget{limit: steps, parent: b} }

// Spend charges steps. It returns ErrSpent once the limit is passed, and from then on.
func (b *Budget) Spend(steps int) error {
	var err error
	for ; b != nil; b = b.parent {
		b.used += int64(steps)
		if b.used > b.limit {
			err = ErrSpent
		}
	}
	return err
}

// stepsPerWord lets the 12 million steps of the largest phase hold 48 MB.
const stepsPerWord = 2

// Hold charges for machine words that stay in use until the work is done. Short-lived values need
// no charge beyond the steps that compute them.
func (b *Budget) Hold(words int) error { return b.Spend(stepsPerWord * words) }

// Used returns the number of steps charged so far.
func (b *Budget) Used() int64 {
	if b == nil {
		return 0
	}
	return b.used
}

// Left returns the number of steps that can still be spent.
func (b *Budget) Left() int64 {
	left := int64(1<<63 - 1)
	for ; b != nil; b = b.parent {
		left = min(left, b.limit-b.used)
	}
	return max(left, 0)
}
