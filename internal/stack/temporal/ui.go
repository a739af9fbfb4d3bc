package temporal

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/temporalio/ui-server/v2/server/api"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
)

const uiPath = "/temporal"

// UI is the Temporal Web UI as a handler for the paths below /temporal/. It
// admits everyone: whoever mounts it signs users in and refuses cross-site
// requests. It is put together from the upstream server's parts because that
// server can only listen by itself, where any local user would reach it.
type UI struct {
	http.Handler
	conn *grpc.ClientConn
}

// NewUI returns the Web UI of an endpoint. It connects at the first request.
func NewUI(e Endpoint) (*UI, error) {
	settings, err := uiconfig.NewConfigProviderWithRefresh(&uiconfig.Config{DefaultNamespace: e.Namespace, DisableNewsFetch: true})
	if err != nil {
		return nil, err
	}
	assets, err := ui.Assets()
	if err != nil {
		return nil, err
	}
	if assets, err = fs.Sub(assets, "local"); err != nil {
		return nil, err
	}
	index, err := indexHandler(assets)
	if err != nil {
		return nil, err
	}
	conn, err := e.uiConn()
	if err != nil {
		return nil, err
	}

	router := echo.New()
	router.Use(middleware.Recover())
	router.GET("/api/v1/settings", api.GetSettings(settings))
	router.GET("/api/v1"+api.WorkflowRawHistoryUrl, api.WorkflowRawHistoryHandler(workflowservice.NewWorkflowServiceClient(conn)))
	router.Any("/api/v1/*", api.TemporalAPIHandler(settings, nil, conn))
	files := echo.WrapHandler(http.FileServerFS(assets))
	router.GET("/_app/*", files, middleware.Gzip())
	router.GET("/favicon.ico", files)
	route.SetRenderRoute(router, "/")
	router.GET("/*", index)
	return &UI{Handler: http.StripPrefix(uiPath, router), conn: conn}, nil
}

// Close drops the connection to Temporal.
func (u *UI) Close() { _ = u.conn.Close() }

// uiConn sends Temporal our API key in place of whatever the gateway copied
// from the browser's request, which includes reelin's own token and cookie.
func (e Endpoint) uiConn() (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if e.TLS != nil {
		transport = credentials.NewTLS(e.TLS)
	}
	headers := metadata.Pairs("temporal-namespace", e.Namespace)
	if e.APIKey != "" {
		headers.Set("authorization", "Bearer "+e.APIKey)
	}
	return grpc.NewClient(e.Address,
		grpc.WithTransportCredentials(transport),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64<<20)),
		grpc.WithUnaryInterceptor(func(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
			return invoke(metadata.NewOutgoingContext(ctx, headers), method, req, reply, conn, opts...)
		}))
}

var (
	policyTag    = regexp.MustCompile(`<meta http-equiv="content-security-policy"[^>]*>`)
	inlineScript = regexp.MustCompile(`(?s)<script>(.*?)</script>`)
)

// indexHandler serves the single page, moved below uiPath. Moving it changes
// its script, so the policy that names the script's hash is made afresh.
func indexHandler(assets fs.FS) (echo.HandlerFunc, error) {
	page, err := fs.ReadFile(assets, "index.html")
	if err != nil {
		return nil, err
	}
	page = policyTag.ReplaceAll(page, nil)
	page = bytes.ReplaceAll(page, []byte(`base: ""`), []byte(`base: "`+uiPath+`"`))
	page = bytes.ReplaceAll(page, []byte(`"/_app/`), []byte(`"`+uiPath+`/_app/`))
	script := inlineScript.FindSubmatch(page)
	if script == nil {
		return nil, errors.New("the Temporal Web UI's page has no script")
	}
	hash := sha256.Sum256(script[1])
	policy := fmt.Sprintf("default-src 'self' data: blob:; script-src 'self' 'sha256-%s'; style-src 'self' 'unsafe-inline'; object-src 'none'; frame-ancestors 'none'",
		base64.StdEncoding.EncodeToString(hash[:]))
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderContentSecurityPolicy, policy)
		return c.HTMLBlob(http.StatusOK, page)
	}, nil
}
