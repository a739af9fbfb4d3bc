package download

import (
	"sync"
	"time"
)

const reportEvery = 200 * time.Millisecond

// meter adds up a job's transfers and reports them at a steady pace.
type meter struct {
	report func(Progress) // may be nil

	mu   sync.Mutex
	now  Progress
	sent time.Time
}

// add counts n more bytes on disk, or fewer, and returns the sum.
func (m *meter) add(n int64) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now.Done += n
	if n > 0 && time.Since(m.sent) >= reportEvery {
		m.now.Waiting = ""
		m.send()
	}
	return m.now.Done
}

func (m *meter) expect(total int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now.Total = max(total, 0)
}

// expectAtLeast raises the estimate to what one of several transfers will bring.
func (m *meter) expectAtLeast(total int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now.Total = max(m.now.Total, total)
}

// wait reports why nothing moves, or with an empty reason that it does again.
func (m *meter) wait(reason string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if reason != m.now.Waiting {
		m.now.Waiting = reason
		m.send()
	}
}

func (m *meter) finish(size int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now = Progress{Done: size, Total: size}
	m.send()
}

func (m *meter) send() {
	m.sent = time.Now()
	if m.now.Total > 0 {
		m.now.Total = max(m.now.Total, m.now.Done)
	}
	if m.report != nil {
		m.report(m.now)
	}
}
