package sample

import "testing"

func TestAdd(t *testing.T) {
	s := NewStock()
	s.Add("bolt", 2)
	if s.count["bolt"] != 2 {
		t.Fatalf("got %d", s.count["bolt"])
	}
}
