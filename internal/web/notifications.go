package web

import (
	"net/http"

	"github.com/reelin-dev/reelin/internal/model"
)

type notificationsPage struct {
	model.NotificationList
	// HasLinks says that messages can link to the pages.
	HasLinks bool
}

func (p *Pages) notifications(r *http.Request) (view, error) {
	list, err := p.app.Hooks.ListNotifications(r.Context())
	data := notificationsPage{list, p.app.Hooks.Writer.PagesURL != ""}
	return view{name: "notifications", Title: "Notifications", Section: "notifications", Data: data}, err
}
