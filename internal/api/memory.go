package api

// memoryStats says who holds what of limits.memory.
func (h *handler) memoryStats() object {
	r := h.Memory.Report()
	shares, holders := object{}, []object{}
	for _, s := range r.Shares {
		shares[s.Use.String()] = object{"limit_in_bytes": s.Limit, "held_in_bytes": s.Held}
	}
	for _, x := range r.Holdings {
		holders = append(holders, object{
			"pipeline": x.Pipeline, "vertex": x.Vertex, "use": x.Use.String(),
			"held_in_bytes": x.Held, "peak_in_bytes": x.Peak, "waited_in_millis": x.Waited.Milliseconds(),
		})
	}
	return object{"limit_in_bytes": r.Limit, "held_in_bytes": r.Held, "uses": shares, "holders": holders}
}

func (h *handler) addMemory(e *exposition) {
	r := h.Memory.Report()
	e.add("sluice_memory_limit_bytes", "The setting limits.memory.", float64(r.Limit))
	for _, s := range r.Shares {
		e.add("sluice_memory_share_bytes", "The part of limits.memory that a use may hold.", float64(s.Limit), "use", s.Use.String())
	}
	for _, x := range r.Holdings {
		add := e.with("memory_", "pipeline", x.Pipeline, "vertex", x.Vertex, "use", x.Use.String())
		add("held_bytes", "What the vertex holds of limits.memory.", float64(x.Held))
		add("waited_seconds_total", "Time that the vertex waited for memory.", x.Waited.Seconds())
	}
}
