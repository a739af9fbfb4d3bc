package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// cpuMeter counts the CPU time of this process's descendants, which are the
// servers and PostgreSQL. It holds each thread's last reading, and needs Linux.
type cpuMeter map[string]time.Duration

// lap returns the time used since the last call.
func (m cpuMeter) lap() time.Duration { return m.below("self") }

func (m cpuMeter) below(pid string) (used time.Duration) {
	threads, _ := filepath.Glob("/proc/" + pid + "/task/*")
	for _, thread := range threads {
		// A thread that has just ended has neither file.
		stat, _ := os.ReadFile(thread + "/schedstat")
		children, _ := os.ReadFile(thread + "/children")
		var total time.Duration
		if _, err := fmt.Sscan(string(stat), &total); err == nil && pid != "self" {
			used, m[thread] = used+total-m[thread], total
		}
		for child := range strings.FieldsSeq(string(children)) {
			used += m.below(child)
		}
	}
	return used
}
