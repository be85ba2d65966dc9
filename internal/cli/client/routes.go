package client

import (
	"context"
	"net/http"
	"strconv"

	"github.com/allot-scheduler/allot/internal/view"
)

// Selection narrows a list.
type Selection struct {
	Search string
	// Limit is the most items to fetch; 0 fetches all.
	Limit int
}

// ApplicationFilter narrows a list of applications. Its zero value admits the active ones.
type ApplicationFilter struct {
	Queue, User, State string
	Pending            bool
}

func list[Item any](ctx context.Context, c *Client, path string, s Selection, query map[string]string) (view.Page[Item], error) {
	return joinPages(s, query, func() (view.Page[Item], error) { return get[view.Page[Item]](ctx, c, path, query) })
}

// joinPages sets query for as many pages as the selection takes, and fetches each. Each is
// read at its own moment, so a list longer than view.MaxLimit is no snapshot.
func joinPages[Item any](s Selection, query map[string]string, fetch func() (view.Page[Item], error)) (view.Page[Item], error) {
	all := view.Page[Item]{Items: []Item{}}
	for {
		limit := view.MaxLimit
		if s.Limit > 0 {
			limit = min(limit, s.Limit-len(all.Items))
		}
		query["search"], query["offset"], query["limit"] = s.Search, strconv.Itoa(len(all.Items)), strconv.Itoa(limit)
		page, err := fetch()
		all.Total, all.Items = page.Total, append(all.Items, page.Items...)
		if err != nil || len(page.Items) < limit || len(all.Items) == s.Limit || len(all.Items) >= all.Total {
			return all, err
		}
	}
}

// Queues returns every queue in tree order.
func (c *Client) Queues(ctx context.Context) ([]view.Queue, error) {
	return get[[]view.Queue](ctx, c, view.QueuesPath, nil)
}

// Applications returns the oldest first.
func (c *Client) Applications(ctx context.Context, s Selection, f ApplicationFilter) (view.Page[view.Application], error) {
	query := map[string]string{"queue": f.Queue, "user": f.User, "state": f.State, "pending": strconv.FormatBool(f.Pending)}
	return list[view.Application](ctx, c, view.ApplicationsPath, s, query)
}

// Nodes returns nodes in the given order: "id" or "share".
func (c *Client) Nodes(ctx context.Context, s Selection, order string) (view.Page[view.Node], error) {
	return list[view.Node](ctx, c, view.NodesPath, s, map[string]string{"sort": order})
}

// Usage returns those nearest to a limit first. An empty kind is both.
func (c *Client) Usage(ctx context.Context, s Selection, kind view.Kind) (view.Page[view.Usage], error) {
	return list[view.Usage](ctx, c, view.UsagePath, s, map[string]string{"kind": string(kind)})
}

// Why explains an ask, or with an empty key the application's first pending ask.
func (c *Client) Why(ctx context.Context, application, key string) (view.Why, error) {
	return get[view.Why](ctx, c, view.WhyPath, map[string]string{"application": application, "ask": key})
}

// WhyPod explains the ask of a Kubernetes pod, given as namespace/name.
func (c *Client) WhyPod(ctx context.Context, pod string) (view.Why, error) {
	return get[view.Why](ctx, c, view.WhyPath, map[string]string{"pod": pod})
}

// Reservations returns every reservation.
func (c *Client) Reservations(ctx context.Context) ([]view.Reservation, error) {
	return get[[]view.Reservation](ctx, c, view.ReservationsPath, nil)
}

// Plan says what the queue file would do.
func (c *Client) Plan(ctx context.Context, queueFile string) (view.Plan, error) {
	return ask[view.Plan](ctx, c, request{method: http.MethodPost, path: view.PlanPath, body: []byte(queueFile), contentType: "application/yaml"})
}

// Reserve makes a reservation.
func (c *Client) Reserve(ctx context.Context, r view.Reserve) error {
	return change(ctx, c, view.ReservePath, r)
}

// Unreserve gives back a reservation, or part of it.
func (c *Client) Unreserve(ctx context.Context, u view.Unreserve) error {
	return change(ctx, c, view.UnreservePath, u)
}

// Suspend stops placing the asks of an application or queue.
func (c *Client) Suspend(ctx context.Context, s view.Suspension) error {
	return change(ctx, c, view.SuspendPath, s)
}

// Resume undoes Suspend.
func (c *Client) Resume(ctx context.Context, s view.Suspension) error {
	return change(ctx, c, view.ResumePath, s)
}

// Suspensions returns what is suspended: queues, then applications.
func (c *Client) Suspensions(ctx context.Context) ([]view.Suspension, error) {
	return get[[]view.Suspension](ctx, c, view.SuspensionsPath, nil)
}

// Forget drops a resource manager that has left.
func (c *Client) Forget(ctx context.Context, f view.Forget) error {
	return change(ctx, c, view.ForgetPath, f)
}
