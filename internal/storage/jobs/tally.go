package jobs

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// The most entries that a job lists. CountJob has the same numbers.
const (
	maxRemoved = 10_000
	maxKept    = 1000
)

// tally is what to add to a job's counts and lists.
type tally struct {
	done, changed, failed, prunedRuns int
	bytes                             int64
	problems                          []model.JobProblem
	removed, kept                     []model.JobEntry
}

func (t *tally) change(size int64) {
	t.changed++
	t.bytes += size
}

// countRemoved counts and lists a video or file that goes, or would in a dry run.
func (t *tally) countRemoved(entry model.JobEntry) {
	t.change(entry.SizeBytes)
	if len(t.removed) < maxRemoved {
		t.removed = append(t.removed, entry)
	}
}

// countLeftover lists a file that nothing refers to, as removed or as kept.
func (t *tally) countLeftover(f storage.Leftover) {
	entry := model.JobEntry{Store: f.Store, Key: f.Key, SizeBytes: f.Size, Reason: f.Reason}
	if !f.Kept {
		t.countRemoved(entry)
	} else if len(t.kept) < maxKept {
		t.kept = append(t.kept, entry)
	}
}

// advise lists something that the user should know, and that is no failure.
func (t *tally) advise(message string) {
	t.problems = append(t.problems, model.JobProblem{Message: textfile.Clean(message)})
}

// report lists a problem with a file, or with none if f is zero.
func (t *tally) report(f storage.File, message string, repaired bool) {
	p := model.JobProblem{Role: f.Role, Message: textfile.Clean(message), Repaired: repaired}
	if f.OwnerKind == dbgen.OwnerKindVideo {
		p.VideoID = f.OwnerID
	} else if f.OwnerID != "" {
		p.Message = string(f.OwnerKind) + " " + f.OwnerID + ": " + p.Message
	}
	t.problems = append(t.problems, p)
	if repaired {
		t.change(f.SizeBytes)
	} else {
		t.failed++
	}
}

// save adds the tally to a job.
func (t *tally) save(ctx context.Context, q *dbgen.Queries, id string) error {
	err := q.CountJob(ctx, dbgen.CountJobParams{
		ID: id, Done: t.done, Changed: t.changed, SizeBytes: t.bytes, Failed: t.failed, PrunedRuns: t.prunedRuns,
		Problems: jsonList(t.problems), Removed: jsonList(t.removed), Kept: jsonList(t.kept),
	})
	if err != nil {
		return fmt.Errorf("save the counts of job %s: %w", id, err)
	}
	return nil
}

func jsonList[T model.JobProblem | model.JobEntry | model.JobPair](list []T) []byte {
	text, _ := json.Marshal(append([]T{}, list...)) // these types have only plain fields
	return text
}
