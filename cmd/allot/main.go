// Command allot is the operator's command line: it checks queue files, simulates
// workloads and talks to a running core.
package main

import (
	"context"
	"os"

	"github.com/allot-scheduler/allot/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
