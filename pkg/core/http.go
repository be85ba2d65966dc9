package core

import (
	"net/http"

	"github.com/allot-scheduler/allot/internal/dashboard"
)

func (c *Core) httpHandler() http.Handler { return dashboard.Handler() }
