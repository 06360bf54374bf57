package sample

import "testing"

func TestParsePort(t *testing.T) {
	if port, err := ParsePort("8080"); err != nil || port != 8080 {
		t.Fatalf("got %d, %v", port, err)
	}
}

func TestParsePortRefuses(t *testing.T) {
	for _, text := range []string{"", "http", "0", "65536"} {
		if _, err := ParsePort(text); err == nil {
			t.Errorf("accepted %q", text)
		}
	}
}
