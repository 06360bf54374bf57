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
