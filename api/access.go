package api

import (
	"net/http"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/labstack/echo/v4"

	"github.com/reelin-dev/reelin/internal/web/auth"
)

// readerOperations are all that the read-only token may call. [auth.Visible]
// says which of their fields it gets.
var readerOperations = []string{
	"getStatus", "listCrawlers", "getCrawler",
	"listRuns", "getRun", "listItems", "streamEvents",
	"listTags", "listAuthors",
	"listVideos", "getVideo", "getVideoMedia", "getVideoThumbnail", "getVideoPreview", "getVideoSprite", "getVideoSpriteVTT",
	"getVideoSubtitle", "getVideoPlayback", "getVideoStream", "getVideoSegment",
	"listFormerVideos", "listCopies", "getCopy", "getCopyMedia", "listTrash", "getTrashThumbnail",
	"listStores", "listJobs", "getJob", "getScan", "getScanResults",
}

const needsFullToken = "this needs the full token; the read-only one sees the library and how runs stand, and nothing that may hold a secret"

func isAdmin(r *http.Request) bool { return auth.RoleOf(r.Context()) == auth.Admin }

// mayCall reports whether a request's role may call an operation.
func mayCall(r *http.Request, operation *openapi3.Operation) bool {
	return isAdmin(r) || slices.Contains(readerOperations, operation.OperationID)
}

// adminOnly guards a handler that is no operation of the API.
func adminOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isAdmin(r) {
			writeRefusal(w, http.StatusForbidden, needsFullToken)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// visibleJSON writes every JSON answer, with only what its reader may see.
type visibleJSON struct{ echo.DefaultJSONSerializer }

func (s visibleJSON) Serialize(c echo.Context, value any, indent string) error {
	return s.DefaultJSONSerializer.Serialize(c, auth.Visible(ctxOf(c), value), indent)
}
