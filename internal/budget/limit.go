package budget

import (
	"errors"

	"github.com/facet/facet/internal/num"
)

// IsLimit reports whether err says that a question was too hard, rather than that the answer is no.
func IsLimit(err error) bool { return errors.Is(err, ErrSpent) || errors.Is(err, num.ErrOverflow) }
