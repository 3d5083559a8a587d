package main

// mixBack is the gradient of a causal weighted sum over several heads. Each position holds three blocks of width values,
// and a head's share of a block is width/heads long. The nest needs to know that pitch is 3*width.
func mixBack(dPacked, dScore, packed, score, dOut []float32, batch, steps, width, heads int) {
	share, pitch := width/heads, 3*width
	for b := range batch {
		for now := range steps {
			for h := range heads {
				s := score[b*heads*steps*steps+h*steps*steps+now*steps:]
				ds := dScore[b*heads*steps*steps+h*steps*steps+now*steps:]
				g := dOut[b*steps*width+now*width+h*share:]
				for past := 0; past <= now; past++ {
					v := packed[b*steps*pitch+past*pitch+2*width+h*share:]
					dv := dPacked[b*steps*pitch+past*pitch+2*width+h*share:]
					for i := range share {
						ds[past] += v[i] * g[i]
						dv[i] += s[past] * g[i]
					}
				}
				dq := dPacked[b*steps*pitch+now*pitch+h*share:]
				for past := 0; past <= now; past++ {
					k := packed[b*steps*pitch+past*pitch+width+h*share:]
					for i := range share {
						dq[i] += k[i] * ds[past]
					}
				}
			}
		}
	}
}

func init() {
	cases["head_views"] = func() {
		batch, steps, heads := 4, size(160), 12
		width := heads * size(64)
		dPacked, packed, dOut := values[float32](batch*steps*3*width, 1), values[float32](batch*steps*3*width, 1), values[float32](batch*steps*width, 1)
		dScore, score := values[float32](batch*heads*steps*steps, 1), values[float32](batch*heads*steps*steps, 1)
		timed(func() { mixBack(dPacked, dScore, packed, score, dOut, batch, steps, width, heads) })
		digest(dPacked, dScore)
	}
}
