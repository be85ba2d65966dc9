package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/serve/listen"
	"github.com/allot-scheduler/allot/internal/view"
)

// operatorAPI serves the routes that change state, to callers who have the token.
type operatorAPI struct {
	directory directory
	operator  view.Operator
	forget    func(rm string) error
	token     string
	log       *zap.Logger
}

// change makes a route of an operator's action. The body is read only once the
// caller is known.
func change[Body any](api *operatorAPI, act func(context.Context, target, *Body) error) handler {
	return func(c *call) error {
		if err := api.authorize(c); err != nil {
			return err
		}
		if !api.operator.Durable() {
			return refuse(http.StatusConflict, noStateDirectory)
		}
		var body Body
		if err := decode(c, &body); err != nil {
			return err
		}
		t, err := api.directory.target(c)
		if err != nil {
			return err
		}
		if err := act(c.ctx, t, &body); err != nil {
			return err
		}
		api.log.Info("an operator changed state", zap.String("route", c.r.URL.Path), zap.String("from", c.r.RemoteAddr),
			zap.String("rm", t.ID), zap.String("partition", t.partition.Name), zap.Reflect("request", body))
		c.w.WriteHeader(http.StatusNoContent)
		return nil
	}
}

const (
	noToken          = "routes that change state are off, because the core was started without a token"
	noStateDirectory = "the core has no state directory, so the change would be lost at a restart"
)

// whyReadOnly is empty if the token can change state.
func (api *operatorAPI) whyReadOnly() string {
	switch {
	case api.token == "":
		return noToken
	case !api.operator.Durable():
		return noStateDirectory
	}
	return ""
}

func (api *operatorAPI) knows(c *call) bool {
	return api.token != "" && listen.IsBearer(c.r.Header.Get("Authorization"), api.token)
}

func (api *operatorAPI) authorize(c *call) error {
	if api.token == "" {
		return refuse(http.StatusForbidden, noToken)
	}
	if !api.knows(c) {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
		return refuse(http.StatusUnauthorized, "this route needs the core's token as a bearer token")
	}
	return nil
}

// decode refuses unknown fields: a mistyped "resources" must not give back a whole reservation.
func decode[Body any](c *call, into *Body) error {
	body, err := c.body()
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return refuse(http.StatusBadRequest, "the body is not the JSON object that this route takes: %v", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return refuse(http.StatusBadRequest, "the body goes on after its JSON object")
	}
	return nil
}

func (api *operatorAPI) reserve(ctx context.Context, t target, r *view.Reserve) error {
	window, err := config.ParseWindow(r.From, r.Until)
	if err != nil {
		return refuse(http.StatusBadRequest, "%v", err)
	}
	spec := config.Reservation{
		ID: r.ID, Node: r.Node, Nodes: r.Nodes, Queue: strings.ToLower(r.Queue), Resources: r.Resources,
		Window: window, Labels: r.Labels, Refines: r.Refines,
	}
	if err = api.operator.Reserve(ctx, t.ID, t.partition.Name, spec); errors.Is(err, msg.ErrNotFound) {
		return cmp.Or(t.find(ctx, queueKind, spec.Queue), t.find(ctx, nodeKind, spec.NodeIDs()...), err)
	}
	return err
}

func (api *operatorAPI) unreserve(ctx context.Context, t target, r *view.Unreserve) error {
	if r.Resources != nil && len(r.Resources) == 0 {
		return refuse(http.StatusBadRequest, "resources is empty; leave it out to give back the whole reservation")
	}
	return api.operator.Unreserve(ctx, t.ID, t.partition.Name, r.ID, r.Resources)
}

func (api *operatorAPI) suspend(suspended bool) func(context.Context, target, *view.Suspension) error {
	return func(ctx context.Context, t target, r *view.Suspension) error {
		if (r.Application == "") == (r.Queue == "") {
			return refuse(http.StatusBadRequest, "name either an application or a queue")
		}
		what := msg.Suspension{Partition: t.partition.Name, App: r.Application, Queue: strings.ToLower(r.Queue)}
		err := api.operator.Suspend(ctx, t.ID, what, suspended)
		if errors.Is(err, msg.ErrNotFound) {
			return cmp.Or(t.find(ctx, queueKind, what.Queue), t.find(ctx, appKind, what.App), err)
		}
		return err
	}
}
