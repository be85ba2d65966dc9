package core

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/internal/serve/listen"
	"github.com/allot-scheduler/allot/internal/serve/rpc"
	"github.com/allot-scheduler/allot/pkg/rmproxy"
)

// shutdownWait is how long HTTP requests under way have to finish at Stop.
const shutdownWait = time.Second

// HTTPAddr returns the host:port that HTTP is bound to, or "" if it is off.
func (c *Core) HTTPAddr() string { return c.httpAddr }

// GRPCAddr returns the host:port that gRPC is bound to, or "" if it is off.
func (c *Core) GRPCAddr() string { return c.grpcAddr }

func (c *Core) policy() listen.Policy {
	return listen.Policy{TLS: c.options.TLS.Clone(), Token: c.options.Token, Insecure: c.options.Insecure}
}

func (c *Core) serveHTTP() error {
	if c.options.HTTPAddr == "" {
		return nil
	}
	policy := c.policy()
	policy.Hosts = strings.FieldsFunc(c.options.AllowedHosts, func(r rune) bool { return r == ',' || r == ' ' })
	if name, _, _ := net.SplitHostPort(c.options.HTTPAddr); name != "" { // Listen reports a bad address
		policy.Hosts = append(policy.Hosts, name)
	}
	if c.options.PlainHTTP {
		policy.TLS, policy.ReadOnly = nil, true
	}
	listener, err := policy.Listen(c.options.HTTPAddr)
	if err != nil {
		return fmt.Errorf("HTTP: %w", err)
	}
	c.httpAddr, c.web = listener.Addr().String(), c.newWebServer()
	c.http = &http.Server{
		Handler:           policy.Guard(listener.Addr().(*net.TCPAddr), c.web),
		TLSConfig:         policy.TLS,
		ErrorLog:          zap.NewStdLog(c.log.Named("http")),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       2 * time.Minute,
	}
	c.serve("HTTP", listener, policy, func() error {
		if policy.TLS != nil {
			return c.http.ServeTLS(listener, "", "")
		}
		return c.http.Serve(listener)
	})
	return nil
}

func (c *Core) serveGRPC() error {
	if c.options.GRPCAddr == "" {
		return nil
	}
	policy := c.policy()
	listener, err := policy.Listen(c.options.GRPCAddr)
	if err != nil {
		return fmt.Errorf("gRPC: %w", err)
	}
	c.grpcAddr = listener.Addr().String()
	c.registry.WarnUnlessDurable() // a remote shim may come at any time, so no storage is attached later
	c.grpc = rpc.New(rpc.Options{Scheduler: remote{c.proxy, c}, Logger: c.log.Named("grpc"), TLS: policy.TLS, Token: policy.Token})
	c.serve("gRPC", listener, policy, func() error { return c.grpc.Serve(listener) })
	return nil
}

func (c *Core) serve(protocol string, listener net.Listener, policy listen.Policy, run func() error) {
	log := c.log.With(zap.String("protocol", protocol), zap.Stringer("address", listener.Addr()))
	log.Info("listening", zap.Bool("tls", policy.TLS != nil), zap.Bool("insecure", policy.Insecure))
	c.serving.Go(func() {
		defer listener.Close()
		if err := run(); err != nil && !errors.Is(err, http.ErrServerClosed) {
			log.Error("no longer listening", zap.Error(err))
		}
	})
}

func (c *Core) stopServing() {
	if c.grpc != nil {
		c.grpc.Stop()
	}
	if c.http != nil {
		c.web.Close() // event streams never end by themselves
		ctx, cancel := context.WithTimeout(context.Background(), shutdownWait)
		defer cancel()
		if c.http.Shutdown(ctx) != nil {
			_ = c.http.Close() // it could only repeat the listener's error
		}
	}
	c.serving.Wait()
}

// remote is the core as gRPC sees it.
type remote struct {
	*rmproxy.Proxy
	core *Core
}

func (r remote) RegisterResourceManager(request *si.RegisterResourceManagerRequest, callback api.ResourceManagerCallback) (*si.RegisterResourceManagerResponse, error) {
	return r.core.register(request, callback, true)
}
