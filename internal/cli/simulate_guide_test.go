package cli

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

func mustRead(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// sacctExport stands in for sacct. It writes the given fields of five weeks of jobs, of
// which some want more GPUs at once than the smaller clusters have.
func sacctExport(t *testing.T, fields []string) string {
	const layout = "2006-01-02T15:04:05"
	lines := []string{strings.Join(fields, "|")}
	for i := range 300 {
		submit := time.Date(2026, time.October, 25, 0, 0, 0, 0, time.UTC).Add(time.Duration(i/10) * 29 * time.Hour)
		account, hours := []string{"physics", "ml", "biology", "ml", "teaching", "ml", "history"}[i%7], 1+i*7%11
		values := map[string]string{
			"JobID": fmt.Sprint(100 + i), "User": fmt.Sprint(account, i%2), "Account": account, "Partition": "all", "State": "COMPLETED",
			"Submit": submit.Format(layout), "Eligible": submit.Format(layout), "Start": submit.Add(time.Hour).Format(layout),
			"End": submit.Add(time.Duration(1+hours) * time.Hour).Format(layout), "Elapsed": fmt.Sprintf("%02d:00:00", hours),
			"Timelimit": fmt.Sprintf("%02d:00:00", hours+1), "AllocTRES": "billing=16,cpu=16,mem=65536M,node=1",
		}
		if account == "ml" {
			values["AllocTRES"] = "billing=32,cpu=32,gres/gpu=8,mem=262144M,node=2"
		}
		var cells []string
		for _, field := range fields {
			if cells = append(cells, values[field]); values[field] == "" {
				t.Fatalf("the guide exports %s, which this stand-in lacks", field)
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestTheSlurmGuideRunsAsWritten(t *testing.T) {
	guide, example := mustRead(t, "../../docs/slurm.md"), mustRead(t, "../../config/slurm.yaml")
	inFolderWith(t, map[string]string{"config/slurm.yaml": example})
	var printed strings.Builder
	for _, block := range regexp.MustCompile("(?s)```(sh|csv)\n(.*?)```").FindAllStringSubmatch(guide, -1) {
		if block[1] == "csv" {
			mustWrite(t, "nodes.csv", block[2])
			continue
		}
		for command := range strings.Lines(strings.ReplaceAll(block[2], "\\\n", "")) {
			switch words := strings.Fields(command); words[0] {
			case "sacct":
				fields := regexp.MustCompile(`--format=(\S+)`).FindStringSubmatch(command)[1]
				mustWrite(t, words[len(words)-1], sacctExport(t, strings.Split(fields, ",")))
			case "allot":
				var errs bytes.Buffer
				if Run(t.Context(), words[1:], nil, &printed, &errs) != 0 {
					t.Fatalf("%s%s%s", command, &printed, &errs)
				}
			default:
				if out, err := exec.CommandContext(t.Context(), "sh", "-c", command).CombinedOutput(); err != nil {
					t.Fatalf("%s%s%v", command, out, err)
				}
			}
		}
	}
	for _, want := range []string{
		`240 of 240 jobs ran on 14 nodes`, `As recorded, they waited 1h00m on average`, `fair-share.yaml: valid\n`,
		`WAIT MEAN +fair-share.yaml +shortest.yaml`, `root.science.physics`, `root.history`, `gpu=4 +240 +[1-9]h`, `gpu=12 +240 +0s`,
	} {
		if !regexp.MustCompile(want).MatchString(printed.String()) {
			t.Errorf("no %q in:\n%s", want, &printed)
		}
	}
	if strings.Contains(printed.String(), "NOTES") || mustRead(t, "shortest.yaml") == example {
		t.Errorf("want no notes, and two policies:\n%s", &printed)
	}
	for path, want := range map[string]string{"policies.html": "shortest.yaml", "sizes.html": "gpu=12", "jobs.csv": `"shortest.yaml",399,`} {
		if !strings.Contains(mustRead(t, path), want) {
			t.Errorf("no %q in %s", want, path)
		}
	}
}
