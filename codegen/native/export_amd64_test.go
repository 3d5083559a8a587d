//go:build gc

package native

func init() { older = append(older, withAVX2()) }
