package nestgen

import "slices"

// Shrink returns a small program made from p that still fails. firstFailing is
// given many candidates at once, so that it can build them together; it returns
// the index of the first that fails, or -1.
func (p *Program) Shrink(firstFailing func([]*Program) int) *Program {
	for {
		var candidates []*Program
		for _, body := range simplerLists(p.body) {
			smaller := *p
			smaller.body, smaller.inputs = body, nil
			candidates = append(candidates, &smaller)
		}
		slices.SortStableFunc(candidates, func(a, b *Program) int { return weigh(a.body) - weigh(b.body) })
		i := firstFailing(candidates)
		if i < 0 {
			return p
		}
		p = candidates[i]
	}
}

func weigh(list []*stmt) int {
	nodes := 0
	for _, s := range list {
		nodes += 3 + weigh(s.body) + weigh(s.orElse)
		for _, e := range []*expr{s.target, s.value, s.cond} {
			e.contains(func(*expr) bool { nodes++; return false })
		}
	}
	return nodes
}

func simplerLists(list []*stmt) [][]*stmt {
	var lists [][]*stmt
	for i, s := range list {
		for _, replacement := range simplerStmts(s) {
			lists = append(lists, slices.Concat(list[:i], replacement, list[i+1:]))
		}
	}
	return lists
}

// simplerStmts returns the lists of statements that may take the place of s.
func simplerStmts(s *stmt) [][]*stmt {
	options := [][]*stmt{nil}
	edit := func(change func(*stmt)) {
		edited := *s
		change(&edited)
		options = append(options, []*stmt{&edited})
	}
	switch s.kind {
	case loopStmt:
		options = append(options, replaceIn(s.body, s.target.name, s.value))
		if s.step > 1 || s.step < -1 {
			edit(func(s *stmt) { s.step /= max(s.step, -s.step) })
		}
	case ifStmt:
		options = append(options, s.body, s.orElse)
	case callStmt:
		options = append(options, s.body)
	case assignStmt:
		for _, e := range simplerOperands(s.target) {
			edit(func(s *stmt) { s.target = e })
		}
	}
	for _, body := range simplerLists(s.body) {
		edit(func(s *stmt) { s.body = body })
	}
	for _, body := range simplerLists(s.orElse) {
		edit(func(s *stmt) { s.orElse = body })
	}
	for _, e := range simplerExprs(s.value) {
		edit(func(s *stmt) { s.value = e })
	}
	for _, e := range simplerExprs(s.cond) {
		edit(func(s *stmt) { s.cond = e })
	}
	return options
}

func simplerExprs(e *expr) []*expr {
	if e == nil || e.op == opConst {
		return nil
	}
	var options []*expr
	if e.typ != Bool {
		options = append(options, constant(e.typ, 1))
	}
	for _, a := range e.args {
		if a.typ == e.typ && e.op != opLoad {
			options = append(options, a)
		}
	}
	return append(options, simplerOperands(e)...)
}

func simplerOperands(e *expr) []*expr {
	var options []*expr
	for i, a := range e.args {
		for _, simpler := range simplerExprs(a) {
			edited := *e
			edited.args = slices.Clone(e.args)
			edited.args[i] = simpler
			options = append(options, &edited)
		}
	}
	return options
}

func replaceIn(list []*stmt, name string, value *expr) []*stmt {
	var replaced []*stmt
	for _, s := range list {
		edited := *s
		edited.target, edited.value, edited.cond = replace(s.target, name, value), replace(s.value, name, value), replace(s.cond, name, value)
		edited.body, edited.orElse = replaceIn(s.body, name, value), replaceIn(s.orElse, name, value)
		replaced = append(replaced, &edited)
	}
	return replaced
}

func replace(e *expr, name string, value *expr) *expr {
	switch {
	case e == nil:
		return nil
	case e.name == name:
		return value
	}
	edited := *e
	edited.args = make([]*expr, len(e.args))
	for i, a := range e.args {
		edited.args[i] = replace(a, name, value)
	}
	return &edited
}
