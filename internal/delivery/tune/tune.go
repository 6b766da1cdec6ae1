// Package tune measures the requests of an output.
package tune

// Result is how a request ended.
type Result struct {
	Rejected  int
	Throttled bool
}
