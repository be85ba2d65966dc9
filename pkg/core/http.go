package core

import (
	"github.com/allot-scheduler/allot/internal/serve/dashboard"
	"github.com/allot-scheduler/allot/internal/serve/web"
)

func (c *Core) newWebServer() *web.Server {
	backend, ring := c.proxy.Backend()
	return web.New(web.Options{
		Backend:     backend,
		Events:      ring,
		Logger:      c.log.Named("http"),
		Dashboard:   dashboard.Handler(),
		Operator:    c.operator(),
		Forget:      c.registry.Forget,
		Token:       c.options.Token,
		ConfigError: c.configError,
		Profiling:   c.options.Profiling,
		Metrics:     c.options.Metrics,
	})
}
