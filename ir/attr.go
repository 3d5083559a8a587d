package ir

import "slices"

// An Attr is an attribute of a function, call, parameter or result: noalias, align 8, memory(read) or "key"="value".
type Attr struct {
	Key    string
	Value  string // "8", "read" or "value"
	Type   Type   // of byval, sret and the like
	Quoted bool   // a string attribute
}

// Attrs is a list of attributes. Lists are shared, so edit them only through With and Without.
type Attrs []Attr

// Get returns the value of the attribute called key.
func (list Attrs) Get(key string) (string, bool) {
	for i := range list {
		if list[i].Key == key {
			return list[i].Value, true
		}
	}
	return "", false
}

// Has reports whether there is an attribute called key.
func (list Attrs) Has(key string) bool {
	_, ok := list.Get(key)
	return ok
}

// With returns a list in which a replaces any attribute of the same name.
func (list Attrs) With(a Attr) Attrs { return append(list.Without(a.Key), a) }

// Without returns a list without the attributes named.
func (list Attrs) Without(keys ...string) Attrs {
	return slices.DeleteFunc(slices.Clone(list), func(a Attr) bool { return slices.Contains(keys, a.Key) })
}
