// Package recent remembers the strings that were seen lately, in bounded memory.
package recent

import (
	"hash/maphash"
	"sync"
)

// generation is how many strings are added before the oldest are forgotten.
const generation = 1 << 17

// A Set is safe for concurrent use.
type Set struct {
	seed       maphash.Seed
	mu         sync.Mutex
	young, old map[uint64]struct{}
}

// New returns an empty set.
func New() *Set { return &Set{seed: maphash.MakeSeed(), young: map[uint64]struct{}{}} }

// Has reports whether key is remembered, and if so keeps it for longer.
func (s *Set) Has(key string) bool { return s.touch(key, false) }

// Add remembers key and reports whether it was new.
func (s *Set) Add(key string) bool { return !s.touch(key, true) }

func (s *Set) touch(key string, add bool) bool {
	hash := maphash.String(s.seed, key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.young[hash]; ok {
		return true
	}
	_, ok := s.old[hash]
	if ok || add {
		if len(s.young) == generation {
			s.young, s.old = map[uint64]struct{}{}, s.young
		}
		s.young[hash] = struct{}{}
	}
	return ok
}
