package iset

// LexLess lets tests order instances by their times.
var LexLess = lexLess
