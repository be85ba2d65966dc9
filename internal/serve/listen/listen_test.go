package listen

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/allot-scheduler/allot/internal/view"
)

// These tests open no socket: the addresses are only values.

func address(text string) *net.TCPAddr {
	return net.TCPAddrFromAddrPort(netip.MustParseAddrPort(text))
}

func serverTLS(clients tls.ClientAuthType) *tls.Config {
	return &tls.Config{Certificates: make([]tls.Certificate, 1), ClientAuth: clients}
}

func TestAllows(t *testing.T) {
	for name, c := range map[string]struct {
		policy Policy
		beyond bool
	}{
		"nothing":                 {Policy{}, false},
		"token in the clear":      {Policy{Token: "t"}, false},
		"TLS alone":               {Policy{TLS: serverTLS(tls.NoClientCert)}, false},
		"optional certificates":   {Policy{TLS: serverTLS(tls.VerifyClientCertIfGiven)}, false},
		"unverified certificates": {Policy{TLS: serverTLS(tls.RequireAnyClientCert)}, false},
		"TLS and token":           {Policy{TLS: serverTLS(tls.NoClientCert), Token: "t"}, true},
		"client certificates":     {Policy{TLS: serverTLS(tls.RequireAndVerifyClientCert)}, true},
		"insecure":                {Policy{Insecure: true}, true},
		"read-only":               {Policy{ReadOnly: true}, true},
	} {
		for _, local := range []string{"127.0.0.1:1", "[::1]:1"} {
			if err := c.policy.allows(address(local)); err != nil {
				t.Errorf("%s on %s: %v", name, local, err)
			}
		}
		for _, wide := range []*net.TCPAddr{{Port: 1}, address("0.0.0.0:1"), address("[::]:1"), address("192.0.2.1:1")} {
			if err := c.policy.allows(wide); errors.Is(err, ErrExposed) == c.beyond {
				t.Errorf("%s on %s: got %v", name, wide, err)
			}
		}
	}
	if (Policy{TLS: &tls.Config{}}).allows(address("127.0.0.1:1")) == nil {
		t.Error("TLS without a certificate was allowed")
	}
}

func TestGuard(t *testing.T) {
	const wide, local, far, near = "0.0.0.0:1", "127.0.0.1:1", "192.0.2.1:2", "127.0.0.1:2"
	const passed, passedWithToken = http.StatusOK, http.StatusAccepted
	secured := Policy{TLS: serverTLS(tls.NoClientCert), Token: "secret"}
	readOnly := Policy{ReadOnly: true, Token: "secret"}
	next := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if IsBearer(r.Header.Get("Authorization"), "secret") {
			w.WriteHeader(passedWithToken)
		}
	})
	for i, c := range []struct {
		policy                           Policy
		bound, peer, path, authorization string
		want                             int
	}{
		{secured, local, near, view.QueuesPath, "", passed},
		{secured, wide, far, view.QueuesPath, "", http.StatusUnauthorized},
		{secured, wide, far, view.QueuesPath, "Bearer wrong", http.StatusUnauthorized},
		{secured, wide, far, view.QueuesPath, "bearer secret", passedWithToken},
		{secured, wide, far, "/", "", passed},
		{secured, wide, far, "/WS/v1/config", "", http.StatusUnauthorized},
		{secured, wide, far, "/ws/v1/partition/..%2F..%2F..%2F/queues", "", http.StatusUnauthorized},
		{secured, wide, far, "/debug/fullstatedump", "", http.StatusUnauthorized},
		{secured, wide, far, view.ProbePath, "", passed},
		{Policy{Insecure: true, Token: "secret"}, wide, far, view.QueuesPath, "", passed},
		{Policy{TLS: serverTLS(tls.RequireAndVerifyClientCert)}, wide, far, view.QueuesPath, "", passed},
		{readOnly, wide, far, "/ws/v1/validate-conf", "Bearer secret", passed},
		{readOnly, wide, far, view.ReservePath, "Bearer secret", http.StatusForbidden},
		{readOnly, wide, far, view.ForgetPath, "Bearer secret", http.StatusForbidden},
		{readOnly, wide, near, view.ReservePath, "Bearer secret", passedWithToken},
	} {
		request, reply := httptest.NewRequest(http.MethodPost, c.path, nil), httptest.NewRecorder()
		request.RemoteAddr, request.Host = c.peer, c.bound
		request.Header.Set("Authorization", c.authorization)
		c.policy.Guard(address(c.bound), next).ServeHTTP(reply, request)
		if reply.Code != c.want {
			t.Errorf("case %d: got %d, want %d", i, reply.Code, c.want)
		}
	}
}
