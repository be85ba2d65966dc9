package core

import "github.com/allot-scheduler/allot/pkg/rmproxy"

// Proxy returns the core's side of the scheduler interface.
func (c *Core) Proxy() *rmproxy.Proxy { return c.proxy }
