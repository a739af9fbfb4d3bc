package spider

import "time"

// A lane is the scheduler's view of one host.
type lane struct {
	host    *host
	waiting []Request
	cursor  int64
	more    bool // the queue may have requests past the cursor
	active  int
	depth   int       // the greatest in flight
	due     time.Time // no request starts before
	place   int       // in the heap
}

const unlisted = -1

// postpone has the lane looked at after d, or when its time quota runs out.
func (l *lane) postpone(d time.Duration, q Quota, now time.Time) {
	l.due = now.Add(min(d, l.host.spent.timeLeft(q, now)))
}

// A laneHeap has the lane that is due first on top.
type laneHeap []*lane

func (h laneHeap) Len() int           { return len(h) }
func (h laneHeap) Less(i, j int) bool { return h[i].due.Before(h[j].due) }

func (h laneHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i, j
}

func (h *laneHeap) Push(x any) {
	l := x.(*lane)
	l.place, *h = len(*h), append(*h, l)
}

func (h *laneHeap) Pop() any {
	l := (*h)[len(*h)-1]
	l.place, *h = unlisted, (*h)[:len(*h)-1]
	return l
}
