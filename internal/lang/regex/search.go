package regex

type startPlan struct{}

func (g *generator) planStart() startPlan { return startPlan{} }

func rewrite(*tree) {}

const guardBytes = 16

type dfa struct {
	prog        *program
	entry, exit int32
}

func (d *dfa) admits(string, int, int) bool { return true }

func (m *Matcher) search(s string) outcome {
	for i := range m.regs {
		m.regs[i] = -1
	}
	m.calls = m.calls[:0]
	for pos := m.from; pos <= len(s); pos = charAfter(s, pos) {
		if result := m.attempt(s, pos); result != failed {
			return result
		}
	}
	return failed
}
