package budget_test

import (
	"fmt"

	"github.com/facet/facet/internal/budget"
)

func ExampleBudget_Limit() {
	whole := budget.New(100)
	part := whole.Limit(30)
	fmt.Println(part.Spend(40), whole.Spend(0), whole.Left())
	fmt.Println(whole.Limit(1000).Spend(61), whole.Used())
	// Output:
	// the step budget is spent <nil> 60
	// the step budget is spent 101
}
