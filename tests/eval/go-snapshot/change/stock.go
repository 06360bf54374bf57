// Package sample keeps count of stock.
package sample

import (
	"maps"
	"sync"
)

type Stock struct {
	mu    sync.Mutex
	count map[string]int
}

func NewStock() *Stock {
	return &Stock{count: map[string]int{}}
}

func (s *Stock) Add(item string, n int) {
	s.mu.Lock()
	s.count[item] += n
	s.mu.Unlock()
}

// Snapshot returns a copy that the caller may keep.
func (s *Stock) Snapshot() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.count)
}
