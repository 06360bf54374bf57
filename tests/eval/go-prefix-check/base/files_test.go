package sample

import "testing"

func TestLocate(t *testing.T) {
	if path, ok := Locate("/srv/t1", "a.txt"); !ok || path != "/srv/t1/a.txt" {
		t.Fatalf("got %q", path)
	}
	if _, ok := Locate("/srv/t1", ".."); ok {
		t.Fatal("left the folder")
	}
}
