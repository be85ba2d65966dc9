package web

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/serve/openapi"
	"github.com/allot-scheduler/allot/internal/view"
)

func TestTheDescriptionHasEveryRoute(t *testing.T) {
	s := New(Options{Backend: func() []inspect.Manager { return nil }})
	defer s.Close()
	var served, described []string
	for _, r := range s.router.routes {
		if path, own := strings.CutPrefix(strings.Join(r.segments, "/"), view.Prefix); own {
			served = append(served, path+" "+strings.ToLower(r.method))
		}
	}
	var document struct{ Paths map[string]map[string]any }
	if text, err := openapi.JSON(); err != nil || json.Unmarshal(text, &document) != nil {
		t.Fatalf("the description cannot be read: %v", err)
	}
	for path, methods := range document.Paths {
		for method := range methods {
			described = append(described, path+" "+method)
		}
	}
	slices.Sort(served)
	slices.Sort(described)
	if diff := cmp.Diff(served, described); diff != "" {
		t.Errorf("internal/serve/openapi/openapi.yaml lacks the routes with -, and has too many with +:\n%s", diff)
	}
}
