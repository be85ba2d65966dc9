// Package outside checks that the public packages serve a program in another module.
package outside

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/allot-scheduler/allot"

// TestTheExamplesRunInAnotherModule copies each package's examples out of the checkout, where
// Go refuses any import of an internal package, and runs them there.
func TestTheExamplesRunInAnotherModule(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	elsewhere := t.TempDir()
	write := func(path, text string) {
		path = filepath.Join(elsewhere, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	// With the checkout's own requirements, nothing need be fetched.
	write("go.mod", strings.Replace(read(checkout+"/go.mod"), "module "+module, "module example.com/embedder", 1)+
		"\nrequire "+module+" v0.0.0\nreplace "+module+" => \""+checkout+"\"\n")
	write("go.sum", read(checkout+"/go.sum"))

	examples := 0
	for _, name := range []string{"core", "queues", "ugm", "sorter"} {
		files, _ := filepath.Glob(filepath.Join(checkout, "pkg", name, "example*_test.go"))
		if len(files) == 0 {
			t.Errorf("pkg/%s has no example", name)
		}
		for _, file := range files {
			write(filepath.Join(name, filepath.Base(file)), read(file))
			examples += strings.Count(read(file), "\nfunc Example")
		}
	}
	run := exec.CommandContext(t.Context(), "go", "test", "-v", "-vet=off", "./...")
	run.Dir, run.Env = elsewhere, append(os.Environ(), "GOWORK=off", "GOPROXY=off")
	output, err := run.CombinedOutput()
	if passed := strings.Count(string(output), "--- PASS: Example"); err != nil || passed != examples {
		t.Errorf("%d of %d examples passed: %v\n%s", passed, examples, err, output)
	}
}
