package source

import (
	"context"
	"errors"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/protocol"
)

var errNoRecipes = errors.New("this build runs scripts only")

func looksLikeRecipe([]byte) bool { return false }

func inspectRecipe(string, []byte) (Definition, error) { return Definition{}, errNoRecipes }

// ForSite returns the recipe that finds the videos of a site by itself.
func ForSite(string, bool) (Definition, error) { return Definition{}, errNoRecipes }

func (r *Runner) runRecipe(context.Context, job, protocol.Sink) (protocol.Outcome, error) {
	return protocol.Outcome{Ending: protocol.Failed, Error: errNoRecipes.Error()}, nil
}

func (c Checker) checkRecipe(context.Context, trial) (model.CheckReport, error) {
	return model.CheckReport{}, errNoRecipes
}
