package main

import "fmt"

// This file sorts before those that facet adds.

var early = say("early", bump(make([]int, 1000)))
var late = say("late", nil)

func say(word string, _ []int) int { fmt.Println(word); return 0 }

func bump(o []int) []int {
	for i := range o {
		o[i]++
	}
	return o
}

type source interface{ at(i int) int }
type ident struct{}
type lookup struct{}
type gained struct{}

func (ident) at(i int) int  { return i }
func (lookup) at(i int) int { return table[i] }
func (gained) at(int) int   { return gain }

func build[S source](s S, o []int) []int {
	for i := range o {
		o[i] = 2 * s.at(i)
	}
	return o
}

func get[S source](s S, i int) int { return s.at(i) }

func throughCallee(o []int) []int {
	for i := range o {
		o[i] = i + get(gained{}, i)
	}
	return o
}

var table = build(ident{}, make([]int, 1000))
var beforeGain = throughCallee(make([]int, 1000))
var gain = seven()

//go:noinline
func seven() int { return 7 }
