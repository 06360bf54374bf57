// Package sample keeps count of stock.
package sample

import "sync"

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

// Reserve takes n items and reports whether there were enough.
func (s *Stock) Reserve(item string, n int) bool {
	s.mu.Lock()
	if n < 0 || s.count[item] < n {
		return false
	}
	s.count[item] -= n
	s.mu.Unlock()
	return true
}
