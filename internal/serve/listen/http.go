package listen

import (
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/view"
)

var (
	changePaths = []string{view.ReservePath, view.UnreservePath, view.SuspendPath, view.ResumePath, view.ForgetPath}
	// dataRoots are the first segments of all routes but the dashboard's files.
	dataRoots = []string{"ws", "allot", "debug", "metrics"}
)

// Guard adds to next what the policy needs on a listener that is bound to address.
// next itself asks for the token on the routes that change state.
func (p Policy) Guard(address *net.TCPAddr, next http.Handler) http.Handler {
	switch {
	case address.IP.IsLoopback():
		return refuseOtherSites(p.Hosts, next)
	case p.Insecure || p.verifiesClients():
		return next
	case p.ReadOnly:
		return readOnly(next)
	}
	return requireToken(p.Token, next)
}

func readOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if peer, err := netip.ParseAddrPort(r.RemoteAddr); err != nil || !peer.Addr().IsLoopback() {
			if slices.Contains(changePaths, r.URL.Path) {
				refuse(w, http.StatusForbidden, "this core serves plain HTTP, so state can be changed only from its own host")
				return
			}
			r.Header.Del("Authorization") // whatever the path's spelling, no token counts
		}
		next.ServeHTTP(w, r)
	})
}

// requireToken leaves the probe open, and the dashboard's files: they hold no
// data, and the page asks for the token itself.
func requireToken(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		first, _, _ := strings.Cut(path.Clean("/" + r.URL.Path)[1:], "/")
		open := r.URL.EscapedPath() == view.ProbePath ||
			!slices.Contains(dataRoots, strings.ToLower(first)) && !strings.Contains(r.URL.Path, "..")
		if open || IsBearer(r.Header.Get("Authorization"), token) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(w, http.StatusUnauthorized, "this core needs its token on every request")
	})
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(view.Error{StatusCode: status, Message: message, Description: message}) // fails only if the client left
}

// IsBearer reports whether the value of an authorization header carries the token.
func IsBearer(authorization, token string) bool {
	scheme, given, _ := strings.Cut(authorization, " ")
	return strings.EqualFold(scheme, "Bearer") && SameSecret(given, token)
}

// SameSecret compares in constant time.
func SameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
