package jobs

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/storage"
)

// aliases returns the other names under which a store's place is configured.
// Paths and URLs can be spelt in many ways, so it finds out by writing a file.
func (j *Jobs) aliases(ctx context.Context, name string) (others []string, err error) {
	content := rand.Text()
	owner := storage.Owner{Kind: dbgen.OwnerKindJob, ID: "probe-" + content}
	probe := owner.File("probe", name, fmt.Sprintf("%x", sha256.Sum256([]byte(content))), "txt", int64(len(content)))
	defer func() {
		ctx := context.WithoutCancel(ctx)
		_ = j.Vault.InTx(ctx, func(tx *storage.Tx) error { return tx.Drop(ctx, owner) }) // or else gc does
	}()
	if err := j.Vault.Write(ctx, probe, strings.NewReader(content)); err != nil {
		return nil, err
	}
	inUse, err := j.queries().SummarizeStores(ctx)
	if err != nil {
		return nil, err
	}
	for _, other := range inUse {
		s, err := j.Vault.Stores().Get(other.Store)
		if other.Store == name || err != nil {
			continue
		}
		if _, err := s.Stat(ctx, probe.Key); err == nil {
			others = append(others, other.Store)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read from store %q: %w", other.Store, err)
		}
	}
	return others, nil
}
