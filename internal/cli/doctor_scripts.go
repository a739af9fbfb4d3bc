package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/script"
	"github.com/reelin-dev/reelin/internal/crawler/script/venv"
	"github.com/reelin-dev/reelin/internal/sandbox"
)

func (p *program) examineUV(ctx context.Context) (string, error) {
	uv, err := venv.FindUV(p.cfg.UV)
	if err != nil {
		return "", errors.New("not found; only scripts that declare their dependencies need it: " + venv.HowToGetUV)
	}
	about, err := output(ctx, uv, "--version")
	release, _, _ := strings.Cut(strings.TrimPrefix(about, "uv "), " ")
	return "version " + release + " at " + uv, err
}

func (p *program) examineSandbox(context.Context) (string, error) {
	const exposure = "scripts can read the token and change the library, so run only those that you trust"
	method, err := script.NewHost(p.cfg).Sandbox()
	switch {
	case err != nil:
		return "", fmt.Errorf("none: %w; %s", err, exposure)
	case method == sandbox.None:
		return "", errors.New("turned off by script_sandbox; " + exposure)
	}
	return "scripts are confined by " + string(method), nil
}
