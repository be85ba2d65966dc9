package cli

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"
)

func runValidate(t *testing.T, stdin string, paths ...string) (output string, status int) {
	var out bytes.Buffer
	status = Run(t.Context(), append([]string{"validate"}, paths...), strings.NewReader(stdin), &out, &out)
	return out.String(), status
}

func TestValidate(t *testing.T) {
	const configMap = "apiVersion: v1\nkind: ConfigMap\n"
	packed := func(text string) string {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, _ = w.Write([]byte(text))
		w.Close()
		return configMap + "binaryData:\n  queues.yaml.gz: " + base64.StdEncoding.EncodeToString(zipped.Bytes())
	}
	for _, tc := range []struct {
		name, input, want string
		status            int
	}{
		{"valid", "partitions: [{queues: [{name: root, submitacl: ann}]}]", "-: valid\n", 0},
		{"empty", "", "the default applies", 0},
		{"warning", "partitions:\n- queues:\n  - name: a\n    properties: {wieght: 2}\n    submitacl: ann",
			"-:4: warning: queue root.a: unknown property \"wieght\" has no effect (did you mean \"weight\"?)\n-: valid, 1 warning\n", 0},
		{"errors", "partitions:\n- {}\n- {name: b}", "-:3: error: partition b: the partition needs a queues list\n-: invalid, 2 errors\n", 1},
		{"lines of the ConfigMap", configMap + "data:\n  queues.yaml: |\n    # note\n    partitions:\n    - name: default\n", "-:7: error", 1},
		{"quoted text", configMap + "data:\n  queues.yaml: \"partitions:\\n- name: a\"", "-:4: error: partition a: the partition needs a queues list (line 2 of queues.yaml)", 1},
		{"JSON", `{"kind": "ConfigMap", "data": {"queues.yaml": "partitions: [{queues: [{name: root, submitacl: ann}]}]"}}`, "-: valid\n", 0},
		{"among manifests", "---\n---\nkind: Namespace\n---\n" + configMap + "data: {service.policyGroup: own, own.yaml: 'partitions: [{}]'}", "needs a queues list", 1},
		{"in a list", "kind: List\nitems:\n- kind: Secret\n- 7\n- kind: ConfigMap\n  data:\n    queues.yaml: |\n      partitions: [{}]\n", "-:8: error", 1},
		{"no queue file", configMap + "data: {queue.yaml: x}", "has the key queues.yaml", 1},
		{"not a block", configMap + "data:\n  queues.yaml:\n    partitions: []", "put | after the colon", 1},
		{"Helm values", "replicas: 1\nyunikornDefaults:\n  queues.yaml: |\n    partitions:\n    - name: a\n", "-:5: error: partition a: the partition needs", 1},
		{"values of a subchart", "scheduler:\n  yunikornDefaults: {service.policyGroup: own, own.yaml: 'partitions: [{}]'}", "needs a queues list", 1},
		{"values without queues", "yunikornDefaults: {log.level: INFO}", "line 1: yunikornDefaults lacks the key queues.yaml", 1},
		{"values, not a block", "yunikornDefaults:\n  queues.yaml:\n    partitions: []", "put | after the colon", 1},
		{"cycle", "&a {kind: a, <<: *a}", "contains itself", 1},
		{"gzip", packed("partitions: [{}]"), "needs a queues list", 1},
		{"gzip past the limit", packed(strings.Repeat("#", 17<<20)), "16 MiB", 1},
		{"not gzip", configMap + "binaryData: {queues.yaml.gz: AAAA}", "cannot unpack", 1},
	} {
		if got, status := runValidate(t, tc.input, "-"); status != tc.status || !strings.Contains(got, tc.want) {
			t.Errorf("%s: status %d and\n%swant %d and\n%s", tc.name, status, got, tc.status, tc.want)
		}
	}
}

func TestValidateGoesOnAfterAnUnreadableFile(t *testing.T) {
	got, status := runValidate(t, "partitions: [{queues: [{name: root, submitacl: ann}]}]", "absent.yaml", "-")
	if status != 1 || !strings.HasPrefix(got, "absent.yaml: error: ") || !strings.HasSuffix(got, "-: valid\n") {
		t.Errorf("status %d and\n%s", status, got)
	}
}

func TestValidateFindsNothingIn(t *testing.T) {
	for name, pattern := range map[string]string{
		"examples": "../../config/*.yaml", "demo": "../demo/*.yaml", "simulator": "../sim/example/*.yaml", "deployed": "../../k8s/deploy/queues.yaml",
		"real ConfigMaps": "../../../shared/corpus/configmaps/*.yaml",
	} {
		t.Run(name, func(t *testing.T) {
			paths, _ := filepath.Glob(pattern)
			if len(paths) == 0 {
				t.Skipf("no files at %s", pattern)
			}
			if got, status := runValidate(t, "", paths...); status != 0 || strings.Count(got, ": valid\n") != len(paths) {
				t.Errorf("status %d and\n%s", status, got)
			}
		})
	}
}

func TestValidateAsJSON(t *testing.T) {
	good, bad := tempFile(t, clusterQueues), tempFile(t, strings.Replace(clusterQueues, "maxapplications", "maxaplications", 1))
	got := decoded[[]verdict](t, "validate", good, bad, bad+".absent")
	if len(got) != 3 || !got[0].Valid || got[0].File != good || got[1].Valid || got[2].Valid || len(got[2].Problems) != 1 {
		t.Fatalf("the verdicts are %+v", got)
	}
	if p := got[1].Problems[0]; p.Severity != "error" || p.Line != 11 || p.Queue != "root.batch" || p.Suggestion != "maxapplications" {
		t.Errorf("the problem is %+v", p)
	}
	expect(t, "validate --json "+good, 0, `"valid": true`)
	expect(t, "validate --json "+good+" "+bad, 1, `"valid": false`)
}
