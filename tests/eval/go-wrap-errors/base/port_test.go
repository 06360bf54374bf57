package sample

import "testing"

func TestParsePort(t *testing.T) {
	if port, err := ParsePort("8080"); err != nil || port != 8080 {
		t.Fatalf("got %d, %v", port, err)
	}
}
