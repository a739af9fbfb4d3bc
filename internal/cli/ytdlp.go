package cli

import (
	"context"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/model"
)

func parseVia(text string) (model.Via, error) {
	via, err := oneOf(string(model.ViaYtDlp), string(model.ViaFinder))(text)
	return model.Via(via), err
}

func (p *program) examineYtdlp(ctx context.Context) (string, error) {
	return source.NewYtdlp(p.cfg.Ytdlp, p.cfg.Secrets()).Examine(ctx, time.Now())
}
