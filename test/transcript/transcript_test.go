package transcript

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the outputs in testdata")

func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var rewritten strings.Builder
		// A line that starts with "== " begins a scenario, on a new scheduler.
		for _, scenario := range strings.Split("\n"+string(text), "\n== ")[1:] {
			title, body, _ := strings.Cut(scenario, "\n")
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txt")+"/"+title, func(t *testing.T) {
				got := replay(t, body)
				rewritten.WriteString("== " + title + "\n" + got + "\n\n")
				if diff := cmp.Diff(strings.TrimSpace(body), got); diff != "" && !*update {
					t.Errorf("(-want +got)\n%s", diff)
				}
			})
		}
		if *update && !t.Failed() {
			if err := os.WriteFile(path, []byte(strings.TrimSuffix(rewritten.String(), "\n")), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// replay returns the scenario with the outputs that it really gives.
func replay(t *testing.T, body string) string {
	w := newWorld(t)
	var blocks []string
	for block := range strings.SplitSeq(strings.TrimSpace(body), "\n\n") {
		commands, _, _ := strings.Cut(block, "\n----")
		for command := range strings.SplitSeq(strings.ReplaceAll(commands, "\n  ", "\x00"), "\n") {
			if !strings.HasPrefix(command, "#") {
				w.run(strings.ReplaceAll(command, "\x00", "\n"))
			}
		}
		blocks = append(blocks, strings.Join(append([]string{commands, "----"}, w.takeOutput()...), "\n"))
	}
	return strings.Join(blocks, "\n\n")
}
