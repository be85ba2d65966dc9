// Package server is the allot-core command: it turns flags into a running core,
// follows the queue file, and stops on a signal.
package server

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/version"
)

// tokenVariable holds the token when no file does. There is no flag for the value
// itself, since any user of the host can read a command line.
const tokenVariable = "ALLOT_TOKEN"

type flags struct {
	config, stateDir, httpAddr, grpcAddr string
	tlsCert, tlsKey, tlsClientCA         string
	tokenFile                            string
	logLevel, logFormat                  string
	allowedHosts                         []string
	insecure, plainHTTP, profiling, demo bool
}

// Command returns the allot-core command.
func Command() *cobra.Command {
	var f flags
	command := &cobra.Command{
		Use:   "allot-core",
		Short: "Run the Allot scheduler",
		Long: "Run the Allot scheduler. Shims connect over gRPC; people and monitoring use HTTP.\n" +
			"The queue file is read again when it changes and on SIGHUP. SIGTERM stops the server.",
		Example: "  allot-core --demo\n" +
			"  allot-core --config queues.yaml --grpc-addr 127.0.0.1:9090 --state-dir state --token-file token",
		Version:       version.String(),
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(command *cobra.Command, _ []string) error {
			return f.run(command.Context(), command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w (see allot-core --help)", err)
	})
	set := command.Flags()
	set.SortFlags = false
	set.StringVar(&f.config, "config", "", "queue `file` for shims that register without one")
	set.StringVar(&f.grpcAddr, "grpc-addr", "", "`address` for shims, such as 127.0.0.1:9090 (default: no gRPC)")
	set.StringVar(&f.httpAddr, "http-addr", "127.0.0.1:9080", "`address` for REST, metrics and the dashboard; empty for none")
	set.StringVar(&f.stateDir, "state-dir", "", "`directory` that keeps reservations, suspensions and the history of usage")
	set.BoolVar(&f.demo, "demo", false, "attach a simulated cluster")
	set.StringVar(&f.tokenFile, "token-file", "", "`file` with the bearer token (default: $"+tokenVariable+")")
	set.StringVar(&f.tlsCert, "tls-cert", "", "PEM `file` with the server's certificate chain")
	set.StringVar(&f.tlsKey, "tls-key", "", "PEM `file` with the server's private key")
	set.StringVar(&f.tlsClientCA, "tls-client-ca", "", "PEM `file` of authorities; every client needs a certificate from one")
	set.StringSliceVar(&f.allowedHosts, "allow-host", nil, "`name` of a proxy or page that may use HTTP on loopback; may be repeated")
	set.BoolVar(&f.plainHTTP, "plain-http", false, "serve HTTP without TLS on any address, read-only for other hosts")
	set.BoolVar(&f.insecure, "insecure", false, "listen beyond loopback without TLS and a token or client certificates")
	set.BoolVar(&f.profiling, "profiling", false, "serve /debug/pprof")
	set.StringVar(&f.logLevel, "log-level", "info", "lowest `level` to log: debug, info, warn or error")
	set.StringVar(&f.logFormat, "log-format", "text", "`format` of the log: text or json")
	return command
}
