package web

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/view"
)

// asked returns the application, and perhaps the ask, that a query names directly or by its pod.
func (t target) asked(c *call) (id, key string, err error) {
	pod := c.query.Get("pod")
	if pod == "" {
		return c.query.Get("application"), c.query.Get("ask"), nil
	}
	namespace, name, paired := strings.Cut(pod, "/")
	if !paired {
		return "", "", refuse(http.StatusBadRequest, "pod must be NAMESPACE/NAME, not %q", pod)
	}
	return inspect.FindPod(c.ctx, t.Reader, t.partition.Name, namespace, name)
}

func (api *allotAPI) getWhy(c *call) error {
	if (c.query.Get("application") == "") == (c.query.Get("pod") == "") {
		return refuse(http.StatusBadRequest, "the query needs an application or a pod")
	}
	t, err := api.directory.target(c)
	if err != nil {
		return err
	}
	id, key, err := t.asked(c)
	if err != nil {
		return err
	}
	app, reason, err := inspect.Explain(c.ctx, t.Reader, t.partition.Name, id, key)
	if errors.Is(err, inspect.ErrNoApp) {
		return cmp.Or(t.find(c.ctx, appKind, id), err)
	} else if err != nil {
		return err
	}
	why := view.Why{Application: view.Application{ID: id}, Ask: key, Reason: *reasonView(&reason)}
	if app != nil {
		why.Application = t.appView(app)
	}
	return c.reply(why)
}
