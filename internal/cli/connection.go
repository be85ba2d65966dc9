package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/allot-scheduler/allot/internal/cli/client"
)

const (
	defaultServer = "http://127.0.0.1:9080"
	tokenVariable = "ALLOT_TOKEN"
)

// connection holds the flags that say how to reach a core.
type connection struct {
	server, partition, rm       string
	tokenFile, tlsCA, cert, key string
	timeout                     time.Duration
}

func (c *connection) addFlags(flags *pflag.FlagSet) {
	text := func(value *string, name, variable, fallback, usage string) {
		flags.StringVar(value, name, cmp.Or(os.Getenv(variable), fallback), fmt.Sprintf("%s ($%s)", usage, variable))
	}
	text(&c.server, "server", "ALLOT_SERVER", defaultServer, "the core's HTTP `address`")
	text(&c.partition, "partition", "ALLOT_PARTITION", "default", "the partition's `name`")
	text(&c.rm, "rm", "ALLOT_RM", "", "the resource manager's `ID`, if several have the partition")
	flags.StringVar(&c.tokenFile, "token-file", "", "`file` with the core's token (or the token itself in $"+tokenVariable+")")
	text(&c.tlsCA, "tls-ca", "ALLOT_TLS_CA", "", "PEM `file` of the authority that signed the core's certificate")
	text(&c.cert, "tls-cert", "ALLOT_TLS_CERT", "", "PEM `file` with a client certificate")
	text(&c.key, "tls-key", "ALLOT_TLS_KEY", "", "PEM `file` with its key")
	flags.DurationVar(&c.timeout, "timeout", time.Minute, "how long to wait for the core")
}

func (c *connection) options() (o client.Options, err error) {
	o = client.Options{Partition: c.partition, RM: c.rm}
	if c.timeout <= 0 {
		return o, errors.New("--timeout must be positive")
	}
	if o.TLS, err = c.tls(); err != nil {
		return o, err
	}
	if o.Token, err = c.token(); err != nil {
		return o, err
	}
	o.Server, err = c.address()
	return o, err
}

// address takes a bare host and port too, as the core's --http-addr does.
func (c *connection) address() (*url.URL, error) {
	text := c.server
	switch {
	case strings.Contains(text, "://"):
	case c.tlsCA != "" || c.cert != "":
		text = "https://" + text
	default:
		text = "http://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("--server: %q is not an address such as %s", c.server, defaultServer)
	}
	return address, nil
}

func (c *connection) token() (string, error) {
	source, token := "$"+tokenVariable, os.Getenv(tokenVariable)
	if c.tokenFile != "" {
		content, err := os.ReadFile(c.tokenFile)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		source, token = c.tokenFile, strings.TrimPrefix(string(content), "\ufeff")
	}
	token = strings.TrimSpace(token)
	if token == "" && c.tokenFile != "" || strings.ContainsFunc(token, unicode.IsControl) {
		return "", fmt.Errorf("%s must hold the token alone, as one line of UTF-8 text", source)
	}
	return token, nil
}

func (c *connection) tls() (*tls.Config, error) {
	settings := &tls.Config{}
	if c.tlsCA != "" {
		authorities, err := os.ReadFile(c.tlsCA)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
		if settings.RootCAs = x509.NewCertPool(); !settings.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--tls-ca: %s holds no PEM certificate", c.tlsCA)
		}
	}
	if (c.cert == "") != (c.key == "") {
		return nil, errors.New("a client certificate needs both --tls-cert and --tls-key")
	}
	if c.cert != "" {
		pair, err := tls.LoadX509KeyPair(c.cert, c.key)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert %s and --tls-key %s: %w", c.cert, c.key, err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return settings, nil
}

// advise adds to a failed call what the user can do about it.
func advise(err error, o client.Options) error {
	server := o.Server.Redacted()
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = fmt.Errorf("%s: %w", server, failure.Err) // the route is noise
	}
	network, _ := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s did not answer in time; allow more with --timeout", server)
	case network != nil && network.Op == "dial":
		return fmt.Errorf("no core answers at %s (%w); start one with allot-core, or name another with --server or $ALLOT_SERVER", server, network.Err)
	case network != nil && network.Op == "remote error": // a TLS alert
		return fmt.Errorf("%w; give a client certificate that the core trusts with --tls-cert and --tls-key", err)
	case untrusted:
		return fmt.Errorf("%w; name the authority with --tls-ca", err)
	case errors.Is(err, client.ErrPlainHTTP):
		return fmt.Errorf("%s speaks TLS; start the address with https://", server)
	case errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Errorf("%s does not speak TLS; start the address with http://", server)
	case errors.Is(err, client.ErrNotAllot):
		return fmt.Errorf("%s: %w; --server takes the core's --http-addr", server, err)
	case refused(err, http.StatusUnauthorized) && o.Token == "":
		return errors.New("this needs the core's token; give it with --token-file or $" + tokenVariable)
	case refused(err, http.StatusUnauthorized):
		return errors.New("the core did not accept the token; check --token-file or $" + tokenVariable)
	case refused(err, http.StatusForbidden) && strings.Contains(err.Error(), "without a token"):
		return fmt.Errorf("%w; start allot-core with --token-file and --state-dir; on Kubernetes, create the Secret allot-scheduler-token and restart the scheduler", err)
	case refused(err, http.StatusConflict) && strings.Contains(err.Error(), "state directory"):
		return fmt.Errorf("%w; start allot-core with --state-dir", err)
	case refused(err, http.StatusConflict) && strings.HasSuffix(err.Error(), " with rm"):
		return errors.New(strings.TrimSuffix(err.Error(), "rm") + "--rm")
	}
	return err
}

func refused(err error, status int) bool {
	refusal, ok := errors.AsType[*client.Refusal](err)
	return ok && refusal.StatusCode == status
}
