package main

func Example() {
	main()
	// Output:
	// before: clear_row has 1 loops of its own, and depth 1 through calls
	// before: clear has 1 loops of its own, and depth 2 through calls
	// after: clear_row has 1 loops of its own, and depth 1 through calls
	// after: clear has 2 loops of its own, and depth 2 through calls
	// clear: a SCoP of depth 2, optimized: true
	// clear_row: a SCoP of depth 1, optimized: true
}
