package web

import (
	"net/http"

	"github.com/allot-scheduler/allot/internal/serve/openapi"
	"github.com/allot-scheduler/allot/internal/view"
)

// addReportRoutes adds the routes of usage over time, and the description of all routes.
func (s *Server) addReportRoutes(operator view.Operator) {
	api := &accountingAPI{directory: s.directory, operator: operator}
	s.router.add(http.MethodGet, view.HistoryPath, s.directory.bounded(api.getHistory))
	s.router.add(http.MethodGet, view.SharesPath, s.directory.bounded(api.listShares))
	s.router.add(http.MethodGet, view.BudgetsPath, s.directory.bounded(api.listBudgets))
	s.router.add(http.MethodGet, openapi.Path, s.directory.bounded(getOpenAPI))
}

func getOpenAPI(c *call) error {
	document, err := openapi.JSON()
	if err != nil {
		return err
	}
	return c.reply(document)
}
