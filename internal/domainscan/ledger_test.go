package domainscan_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/domainscan"
	"github.com/reelin-dev/reelin/internal/domainscan/scantest"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/testenv"
)

func TestStoppedScanCarriesOnAndCountsEachDomainOnce(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	pool, err := db.Open(ctx, testenv.Database(t))
	require.NoError(t, err)
	defer pool.Close()
	ledger := domainscan.NewLedger(pool, storage.New(storage.Config{Pool: pool}), nil, httpx.Options{Resolver: scantest.Resolver()})
	var domains []string
	req := domainscan.Request{AllowPrivate: true}
	for i := range domainscan.BatchSize {
		domains = append(domains, fmt.Sprint("gone", i, ".test"))
	}
	domains = append(domains, "plain.test"+portOf(t, sites))
	for _, domain := range domains {
		req.List = fmt.Appendln(req.List, domain)
	}

	first, err := ledger.Start(ctx, req)
	require.NoError(t, err)
	require.NoError(t, ledger.RunBatch(ctx, first.ID, 1))
	require.NoError(t, ledger.RunBatch(ctx, first.ID, 1))
	require.NoError(t, ledger.Cancel(ctx, first.ID))
	pending, err := ledger.Next(ctx, first.ID, 10)
	require.NoError(t, err)
	assert.Empty(t, pending)

	resumed, err := ledger.Start(ctx, req)
	require.NoError(t, err)
	assert.Equal(t, []any{first.ID, model.JobStatusRunning, 1}, []any{resumed.ID, resumed.Status, resumed.Done})
	pending, err = ledger.Next(ctx, first.ID, 10)
	require.NoError(t, err)
	require.Equal(t, []int{0}, pending)
	require.NoError(t, ledger.RunBatch(ctx, first.ID, 0))
	_, err = ledger.Next(ctx, first.ID, 10)
	require.NoError(t, err)
	ended, err := ledger.Get(ctx, first.ID)
	require.NoError(t, err)
	assert.Equal(t, []any{model.JobStatusCompleted, len(domains), 1}, []any{ended.Status, ended.Done, ended.Up})

	var out bytes.Buffer
	require.NoError(t, ledger.WriteResults(ctx, first.ID, &out))
	var listed []string
	for line := range bytes.Lines(out.Bytes()) {
		var result domainscan.Result
		require.NoError(t, json.Unmarshal(line, &result))
		listed = append(listed, result.Domain)
	}
	assert.Equal(t, domains, listed)

	again, err := ledger.Start(ctx, req)
	require.NoError(t, err)
	assert.NotEqual(t, first.ID, again.ID, "a completed scan is not reused")
}
