package web

import (
	"net/http"

	"github.com/allot-scheduler/allot/internal/serve/openapi"
	"github.com/allot-scheduler/allot/internal/view"
)

// addReportRoutes adds the routes of usage over time, and the description of all routes.
func (s *Server) addReportRoutes(_ view.Operator) {
	s.router.add(http.MethodGet, openapi.Path, s.directory.bounded(getOpenAPI))
}

func getOpenAPI(c *call) error {
	document, err := openapi.JSON()
	if err != nil {
		return err
	}
	return c.reply(document)
}
