package app

import (
	"context"
	"time"
)

// AddSignIn records that a browser is signed in until a time.
func (a *App) AddSignIn(ctx context.Context, id string, until time.Time) error {
	return a.queries().AddSignIn(ctx, id, until)
}

// HasSignIn reports whether a browser is still signed in.
func (a *App) HasSignIn(ctx context.Context, id string) (bool, error) {
	return a.queries().HasSignIn(ctx, id)
}

// RemoveSignIn signs a browser out.
func (a *App) RemoveSignIn(ctx context.Context, id string) error {
	return a.queries().DeleteSignIn(ctx, id)
}
