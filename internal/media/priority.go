package media

import (
	"sync"
	"syscall"
)

// lowestPriority is the nice value of a program that gets only spare time.
const lowestPriority = 19

// programs has the running programs of this process, whichever [Tools] started them.
var programs = priorities{background: map[int]bool{}}

// priorities has every other program give way while an urgent one runs.
type priorities struct {
	mu     sync.Mutex
	urgent int
	// background holds the process groups that have yet to give way.
	background map[int]bool
}

// add notes a process group, until the returned function is called.
func (p *priorities) add(group int, urgent bool) (remove func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if urgent {
		p.urgent++
	} else {
		p.background[group] = true
	}
	if p.urgent > 0 {
		for other := range p.background {
			_ = syscall.Setpriority(syscall.PRIO_PGRP, other, lowestPriority) // it may have just ended
		}
		clear(p.background)
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.background, group)
		if urgent {
			p.urgent--
		}
	}
}
