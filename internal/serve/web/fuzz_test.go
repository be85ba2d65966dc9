package web_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// No address makes a healthy core fail, or answer with JSON that is cut short.
func FuzzAddress(f *testing.F) {
	for _, address := range []string{
		"/allot/v1/tree?queue=root.team&only=at-max&sort=pending&open=root&offset=1&limit=2",
		"/allot/v1/applications?state=running,completed&blocker=user-limit&counts=true&search=a&offset=0&limit=5",
		"/allot/v1/usage/history?by=user&from=2000-01&until=2000-01-03&daily=true&queue=root&sort=vcore&format=json",
		"/allot/v1/node-groups?by=si.io/hostname&label=a=b&only=held",
		"/allot/v1/why?pod=a/b&partition=default&rm=mycluster",
		"/ws/v1/partition/default/queue/root.team.a%252Fb/applications/active?status=running",
		"/ws/v1/events/batch?start=3&count=10",
		"/ws/v1/metrics?dynamicQueues=1",
	} {
		f.Add(address)
	}
	f.Fuzz(func(t *testing.T, address string) {
		parsed, err := url.ParseRequestURI(address)
		if err != nil || address[0] != '/' || strings.Contains(address, " ") || strings.Contains(parsed.Path, "/stream") {
			return // net/http refuses the first three itself, and a stream has no end
		}
		withCluster(t, testQueues, func(c *cluster) {
			c.addNodes(2)
			c.addApp("a", "root.team.a/b", "ann")
			c.ask("a", 3)
			reply := c.do(http.MethodGet, address, "")
			claimsJSON := strings.Contains(reply.Header().Get("Content-Type"), "json") && parsed.Path != "/debug/stack" // as YuniKorn labels it
			if reply.Code >= http.StatusInternalServerError || claimsJSON && !json.Valid(reply.Body.Bytes()) {
				c.Errorf("got %d %s", reply.Code, reply.Body)
			}
		})
	})
}
