//go:build !linux

package file

// alarms cannot be set on this system.
type alarms struct{}

func (*alarms) set(string, uint64) (alarm, error) { return 0, errNoAlarms }

func (*alarms) cancel(alarm) {}

func (*alarms) rung(func(alarm)) (complete bool) { return true }

func (*alarms) close() {}
