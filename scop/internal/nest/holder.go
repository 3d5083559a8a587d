package nest

// A Holder, embedded in an exported type, carries a Nest that only this module can get at.
type Holder struct{ nest *Nest }

// Hold returns a holder of n.
func Hold(n *Nest) Holder { return Holder{n} }

func (h Holder) held() *Nest { return h.nest }

// Of returns the nest in a value that embeds a Holder.
func Of(h interface{ held() *Nest }) *Nest { return h.held() }
