package api

import (
	"runtime/debug"
	"testing"
)

func TestMemoryLimitIsNotTheOneThatPacesTheCollector(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "")
	const soft = 1<<30 + 1
	want := memoryLimit()
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(soft))
	if got := memoryLimit(); got != want {
		t.Errorf("%d, want %d", got, want)
	}
	t.Setenv("GOMEMLIMIT", "1073741825")
	if got := memoryLimit(); got != soft {
		t.Errorf("with GOMEMLIMIT: %d", got)
	}
}
