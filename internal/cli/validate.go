package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/config"
)

func newValidateCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "validate FILE...",
		Short: "Check queue files, or ConfigMaps or Helm values that wrap them",
		Long: `Check queue files, or ConfigMaps or Helm values that wrap them, and list every error
and warning. A file without errors is one that the scheduler will load.
The file - is standard input.

The exit status is 1 if any file has an error; warnings leave it at 0.`,
		Example: `  allot validate queues.yaml
  kubectl get configmap yunikorn-configs -n yunikorn -o yaml | allot validate -`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("name a queue file or ConfigMap to validate, or - for standard input")
			}
			var failure error
			var verdicts []verdict
			for _, path := range paths {
				problems := checkFile(path, cmd.InOrStdin())
				v := verdictOf(path, problems)
				if verdicts = append(verdicts, v); !v.Valid {
					failure = errReported
				}
				if !asJSON {
					printProblems(cmd.OutOrStdout(), path, problems)
				}
			}
			if asJSON {
				return cmp.Or(printJSON(cmd.OutOrStdout(), verdicts), failure)
			}
			return failure
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// verdict is the JSON of one file.
type verdict struct {
	File     string    `json:"file"`
	Valid    bool      `json:"valid"`
	Problems []problem `json:"problems"`
}

type problem struct {
	Severity   string `json:"severity"`
	Line       int    `json:"line,omitempty"`
	Partition  string `json:"partition,omitempty"`
	Queue      string `json:"queue,omitempty"`
	Message    string `json:"message"`
	Suggestion string `json:"suggestion,omitempty"`
}

func verdictOf(path string, problems []config.Problem) verdict {
	v := verdict{File: path, Valid: true, Problems: []problem{}}
	for _, p := range problems {
		v.Valid = v.Valid && p.Warning
		v.Problems = append(v.Problems, problem{severityOf(p), p.Line, p.Partition, p.Queue, p.Message, p.Suggestion})
	}
	return v
}

func severityOf(p config.Problem) string {
	if p.Warning {
		return "warning"
	}
	return "error"
}

func checkFile(path string, stdin io.Reader) []config.Problem {
	sources, err := readSources(path, stdin)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // each line starts with the path already
	}
	if err != nil {
		return []config.Problem{{Message: err.Error()}}
	}
	var problems []config.Problem
	for _, source := range sources {
		problems = append(problems, source.Check()...)
	}
	return problems
}

func readSources(path string, stdin io.Reader) ([]config.Source, error) {
	if path == "-" {
		return config.Read(stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return config.Read(file)
}

// printProblems writes lines as compilers do, so that editors can jump to them.
func printProblems(out io.Writer, path string, problems []config.Problem) (valid bool) {
	counts := map[string]int{}
	for _, p := range problems {
		place, severity := path, severityOf(p)
		if p.Line > 0 {
			place = fmt.Sprintf("%s:%d", path, p.Line)
		}
		counts[severity]++
		fmt.Fprintf(out, "%s: %s: %s\n", place, severity, p.Describe())
	}
	valid = counts["error"] == 0
	summary := "invalid"
	if valid {
		summary = "valid"
	}
	for _, severity := range []string{"error", "warning"} {
		if n := counts[severity]; n == 1 {
			summary += ", 1 " + severity
		} else if n > 1 {
			summary += fmt.Sprintf(", %d %ss", n, severity)
		}
	}
	fmt.Fprintf(out, "%s: %s\n", path, summary)
	return valid
}
