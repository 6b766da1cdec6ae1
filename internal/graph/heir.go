package graph

// Heir returns the vertex that takes the events that an earlier run stored for the given one: the
// vertex with its id and component, or else, since fixing an option changes a generated id, the
// only eligible vertex of that component. It returns nil if there is neither.
func (g *Graph) Heir(id, component string, eligible func(*Vertex) bool) *Vertex {
	var alike []*Vertex
	for _, v := range g.Vertices {
		if v.Component != component {
			continue
		}
		if v.ID == id {
			return v
		}
		if eligible(v) {
			alike = append(alike, v)
		}
	}
	if len(alike) != 1 {
		return nil
	}
	return alike[0]
}
