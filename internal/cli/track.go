package cli

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/gen/apigen"
	"github.com/reelin-dev/reelin/internal/httpx"
)

// tracked is work on the server, a storage job or a scan, that is polled as a T.
type tracked[T any] struct {
	id          string
	get, cancel func(context.Context, string, ...apigen.RequestEditorFn) (*http.Response, error)
	progress    func(T) (row term.Row, running bool)
}

// follow shows progress until the work ends. Ctrl-C cancels the work, or the
// next worker to start would carry it on unasked.
func (t tracked[T]) follow(ctx context.Context, p *program, state T) (T, error) {
	board, toldAt := p.stderr.NewBoard(), time.Now()
	row, running := t.progress(state)
	err := p.persist(ctx, func(heard func()) error {
		for running {
			board.Show(row)
			if board == nil && time.Since(toldAt) > quietFor {
				p.notef("%s", row.Note)
				toldAt = time.Now()
			}
			if err := httpx.Sleep(ctx, pollEvery); err != nil {
				return err
			}
			now, err := decode[T](t.get(ctx, t.id))
			if err != nil {
				return err
			}
			state = now
			row, running = t.progress(state)
			heard()
		}
		return nil
	})
	board.Close()
	if ctx.Err() == nil {
		return state, err
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err := done(t.cancel(stopping, t.id)); err != nil {
		return state, fmt.Errorf("%s %s was not stopped, and will carry on: %v", row.Label, t.id, err) //nolint:errorlint // to be shown even if it is a cancellation
	}
	p.notef("Stopped at %s. The same command does the rest.", row.Note)
	return state, ctx.Err()
}
