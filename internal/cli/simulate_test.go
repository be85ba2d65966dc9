package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func runSimulate(t *testing.T, args ...string) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	status = Run(t.Context(), append([]string{"simulate"}, args...), nil, &out, &errs)
	return status, out.String(), errs.String()
}

func TestSimulateExample(t *testing.T) {
	status, out, errs := runSimulate(t)
	if status != 0 || errs != "" {
		t.Fatalf("status %d: %s", status, errs)
	}
	for _, want := range []string{"built-in example", "root.research", "UTILISATION", "ENTITLED", "NEVER RAN\ngenome-all"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
}

func TestSimulateFiles(t *testing.T) {
	write := func(name, text string) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	nodes := write("nodes.csv", "node,vcore\nn,2\n")
	jobs := write("jobs.csv", "app,queue,submit,duration,count,vcore\na,q,0,7,3,250m\nb,q,0,1,1,1\n")
	configMap := write("map.yaml", `apiVersion: v1
kind: ConfigMap
data:
  queues.yaml: |
    partitions: [{name: default, queues: [{name: root, submitacl: "*", queues: [{name: q, resources: {max: {vcore: 500m}}}]}]}]
`)

	_, out, errs := runSimulate(t, "--config", configMap, "--nodes", nodes, "--jobs", jobs, "--json")
	var report struct{ Completed, CoreSeconds float64 }
	if err := json.Unmarshal([]byte(out), &report); err != nil || report.Completed != 1 || report.CoreSeconds != 5.25 {
		t.Errorf("got %+v, %v from:\n%s%s", report, err, out, errs)
	}
	if status, _, errs := runSimulate(t, "--jobs", jobs); status != 1 || !strings.Contains(errs, "--nodes is missing") {
		t.Errorf("without nodes: status %d: %s", status, errs)
	}
}

func TestSimulateNotesSettingsThatDoNothing(t *testing.T) {
	args := []string{}
	for flag, text := range map[string]string{
		"nodes": "node,vcore,gpu\nn,2,1\n",
		"jobs":  "app,queue,submit,duration,vcore\na,q,0,1,1\n",
		"config": `partitions: [{nodesortpolicy: {spare: [gpu, npu]}, queues: [{name: q, submitacl: "*", properties: {weight: 2}, budget: {period: day, hours: {qpu: 1}},
  resources: {max: {gpu: 1, tpu: 1}, guaranteed: {vcore: 1, fpga: 1}}, limits: [{users: [ann], maxresources: {disk: 1}}]}]}]`,
	} {
		path := filepath.Join(t.TempDir(), flag)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, "--"+flag, path)
	}
	_, out, errs := runSimulate(t, args...)
	wants := []string{"weight has no effect", `root.q: the max on "tpu"`, `the guarantee on "fpga"`, `a limit on "disk"`, `spare on "npu"`, `a budget on "qpu"`}
	for _, want := range wants {
		if !strings.Contains(out, want) || strings.Count(out, "no effect") != len(wants) {
			t.Errorf("want %q among %d notes in:\n%s%s", want, len(wants), out, errs)
		}
	}
}

func mustWrite(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func inFolderWith(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range files {
		mustWrite(t, path, text)
	}
}

const twoLongJobs = "app,queue,submit,duration,vcore\na,q,0,100,1\nb,q,0,100,1\n"

func inFolderOfAStudy(t *testing.T) {
	const queue = `partitions: [{name: default, queues: [{name: root, submitacl: "*", queues: [{name: q%s}]}]}]`
	inFolderWith(t, map[string]string{
		"nodes.csv": "node,vcore\nn,2\n", "jobs.csv": twoLongJobs,
		"open.yaml": fmt.Sprintf(queue, ""), "tight.yaml": fmt.Sprintf(queue, ", maxapplications: 1"),
	})
}

func TestSimulateComparesQueueFilesOnJobsFromStandardInput(t *testing.T) {
	inFolderOfAStudy(t)
	var out, errs bytes.Buffer
	Run(t.Context(), strings.Fields("simulate --nodes nodes.csv --jobs - --config open.yaml --config tight.yaml --json"), strings.NewReader(twoLongJobs), &out, &errs)
	var got struct {
		Runs []struct {
			Name        string
			WaitSeconds struct{ Max float64 }
			WaitedFor   []struct{ Blocker string }
		}
	}
	if err := json.Unmarshal(out.Bytes(), &got); err != nil || fmt.Sprint(got.Runs) != "[{open.yaml {0} []} {tight.yaml {100} [{queue-max-applications}]}]" {
		t.Errorf("got %v, %v from:\n%s%s", got, err, &out, &errs)
	}
}

func TestSimulateRefusesFlagsThatCannotWork(t *testing.T) {
	inFolderOfAStudy(t)
	for flags, want := range map[string]string{
		"--jobs-out ./jobs.csv":                 "will not overwrite ./jobs.csv",
		"--html absent/page.html":               "cannot write absent/page.html",
		"--html .":                              "it is a folder",
		"--html out --jobs-out ./out":           "name the same file",
		"--json --jobs-out -":                   "--json needs standard output",
		"--config open.yaml --config open.yaml": "names open.yaml twice",
		"--config - --actions -":                "only one file can be read from standard input",
		"--scale gpu=1..2":                      `no row of the nodes is named "gpu"; the first are n`,
		"--scale n=1..2 --scale n=3..4":         "give it once",
		"--from 2026-01-01":                     "--from: 2026-01-01 00:00:00 is a date, but the jobs have none",
		"--from 1h --until 60":                  "--until must be after --from",
		"--from 1h --jobs-out open.yaml":        "leave nothing to measure",
	} {
		if status, _, errs := runSimulate(t, strings.Fields("--nodes nodes.csv --jobs jobs.csv "+flags)...); status != 1 || !strings.Contains(errs, want) {
			t.Errorf("%s: status %d: %s", flags, status, errs)
		}
	}
	if mustRead(t, "jobs.csv") != twoLongJobs || !strings.HasPrefix(mustRead(t, "open.yaml"), "partitions") {
		t.Error("a run that failed has changed a file")
	}
}
