package sample

import "testing"

type working struct{}

func (working) Put(Record) (int, error) { return 7, nil }

func TestSave(t *testing.T) {
	got := 0
	err := Save(working{}, Record{Name: "a"}, func(id int) { got = id })
	if err != nil || got != 7 {
		t.Fatalf("got %d, %v", got, err)
	}
}
