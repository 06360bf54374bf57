package sample

import "testing"

func TestFormat(t *testing.T) {
	if got := (Logger{}).Format("ready"); got != "ready" {
		t.Fatalf("got %q", got)
	}
}
