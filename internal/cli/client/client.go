// Package client calls Allot's own routes on a running core.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/allot-scheduler/allot/internal/view"
)

// longestRefusal bounds what is read of a reply that is not a success.
const longestRefusal = 1 << 20

// ErrNotAllot wraps the description of a reply that no core would give.
var ErrNotAllot = errors.New("the reply is not an Allot core's")

// ErrNoRoute is the ErrNotAllot of a server that lacks the route, as an older core may.
var ErrNoRoute = fmt.Errorf("%w: 404 Not Found", ErrNotAllot)

// ErrPlainHTTP is a TLS server's answer to a request without TLS.
var ErrPlainHTTP = errors.New("the server speaks HTTPS")

// Refusal is the core's answer to a request that it did not carry out.
type Refusal view.Error

func (r *Refusal) Error() string { return r.Message }

// Options say which core and partition to talk to, and how to prove who is calling.
type Options struct {
	Server *url.URL
	// Partition and RM may be empty, which leaves the choice to the core.
	Partition, RM string
	Token         string
	TLS           *tls.Config
}

// Client is bound to one partition of one core.
type Client struct {
	options Options
	http    *http.Client
}

// New opens no connection yet.
func New(options Options) *Client {
	return &Client{options, &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: options.TLS, DisableKeepAlives: true},
		// A core never redirects, and a redirected POST would arrive as a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// request is one call. Empty query values are left out.
type request struct {
	method, path string
	query        map[string]string
	body         []byte
	contentType  string
	changesState bool
}

func get[Reply any](ctx context.Context, c *Client, path string, query map[string]string) (Reply, error) {
	return ask[Reply](ctx, c, request{method: http.MethodGet, path: path, query: query})
}

func ask[Reply any](ctx context.Context, c *Client, r request) (reply Reply, err error) {
	response, err := c.send(ctx, r, http.StatusOK)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return reply, fmt.Errorf("the reply broke off: %w", err)
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return reply, fmt.Errorf("%w: %w", ErrNotAllot, err)
	}
	return reply, nil
}

func change[Body any](ctx context.Context, c *Client, path string, body Body) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	r := request{method: http.MethodPost, path: path, body: encoded, contentType: "application/json", changesState: true}
	response, err := c.send(ctx, r, http.StatusNoContent)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (c *Client) send(ctx context.Context, r request, success int) (*http.Response, error) {
	out, err := http.NewRequestWithContext(ctx, r.method, c.address(r), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if r.contentType != "" {
		out.Header.Set("Content-Type", r.contentType)
	}
	// Without TLS no core wants the token for a read, so it stays off the wire.
	if c.options.Token != "" && (r.changesState || c.options.Server.Scheme == "https") {
		out.Header.Set("Authorization", "Bearer "+c.options.Token)
	}
	response, err := c.http.Do(out)
	if err != nil || response.StatusCode == success {
		return response, err
	}
	defer response.Body.Close()
	return nil, refusal(response)
}

func (c *Client) address(r request) string {
	query := url.Values{}
	for _, parameters := range []map[string]string{{"partition": c.options.Partition, "rm": c.options.RM}, r.query} {
		for name, value := range parameters {
			if value != "" {
				query.Set(name, value)
			}
		}
	}
	address := c.options.Server.JoinPath(r.path)
	address.RawQuery = query.Encode()
	return address.String()
}

func refusal(response *http.Response) error {
	body, err := io.ReadAll(io.LimitReader(response.Body, longestRefusal))
	if strings.HasPrefix(string(body), "Client sent an HTTP request to an HTTPS server") { // net/http's words
		return ErrPlainHTTP
	}
	var refused Refusal
	if err != nil || json.Unmarshal(body, &refused) != nil || refused.StatusCode != response.StatusCode {
		if response.StatusCode == http.StatusNotFound {
			return ErrNoRoute
		}
		return fmt.Errorf("%w: %s", ErrNotAllot, response.Status)
	}
	return &refused
}
