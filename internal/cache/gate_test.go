package cache

import "testing"

func TestGateAdmitsOnlyKeysThatComeAgain(t *testing.T) {
	var g Gate
	c, once := New[int, int](100, nil), 0
	for key := range 1000 {
		if c.Admits(&g, key) { // by a collision of hashes
			once++
		} else if !c.Admits(&g, key) {
			t.Fatalf("%d was refused when it came again", key)
		}
	}
	if once > 5 {
		t.Errorf("%d new keys were admitted", once)
	}
}
