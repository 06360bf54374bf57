package sample

import "testing"

func TestAdd(t *testing.T) {
	s := NewStock()
	s.Add("bolt", 2)
	if s.count["bolt"] != 2 {
		t.Fatalf("got %d", s.count["bolt"])
	}
}

func TestSnapshotIsACopy(t *testing.T) {
	s := NewStock()
	s.Add("bolt", 2)
	snapshot := s.Snapshot()
	s.Add("bolt", 1)
	if snapshot["bolt"] != 2 {
		t.Fatalf("got %d", snapshot["bolt"])
	}
}
