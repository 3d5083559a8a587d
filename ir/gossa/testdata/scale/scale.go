package scale

func Scale(s []float64, by float64) (sum float64) {
	for i := range s {
		s[i] *= by
		sum += s[i]
	}
	return sum
}
