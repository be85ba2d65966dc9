package dashboard_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/serve/dashboard"
)

func TestHandler(t *testing.T) {
	for _, tc := range []struct {
		method, path, contentType string
		status                    int
	}{
		{"GET", "/", "text/html", 200},
		{"GET", "/main.js", "javascript", 200},
		{"GET", "/styles/frame.css", "text/css", 200},
		{"GET", "/static/", "text/plain", 404},
		{"POST", "/", "text/plain", 405},
	} {
		reply := httptest.NewRecorder()
		dashboard.Handler().ServeHTTP(reply, httptest.NewRequest(tc.method, tc.path, nil))
		if got := reply.Header().Get("Content-Type"); reply.Code != tc.status || !strings.Contains(got, tc.contentType) {
			t.Errorf("%s %s: %d %s, want %d %s", tc.method, tc.path, reply.Code, got, tc.status, tc.contentType)
		}
		if policy := reply.Header().Get("Content-Security-Policy"); tc.status == 200 && (!strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe")) {
			t.Errorf("%s has the policy %q", tc.path, policy)
		}
	}
}
