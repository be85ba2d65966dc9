package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"
)

const corpus = "../../../shared/corpus"

func corpusFiles(t *testing.T, pattern string) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(corpus, pattern))
	if len(paths) == 0 {
		t.Skipf("no corpus at %s", corpus)
	}
	files := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = string(text)
	}
	return files
}

func TestCorpusGetsYuniKornsVerdicts(t *testing.T) {
	for name, text := range corpusFiles(t, "queues/valid/*.yaml") {
		if _, err := Parse(text); err != nil {
			t.Errorf("%s is refused: %v", name, err)
		}
	}
	for name, text := range corpusFiles(t, "queues/invalid/*.yaml") {
		if _, err := Parse(text); err == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}

func TestDocumentLoadsAgainUnchanged(t *testing.T) {
	for name, text := range corpusFiles(t, "queues/valid/*.yaml") {
		first := mustParse(t, text).Document
		first.Checksum = ""
		once, _ := yaml.Marshal(first)
		second := mustParse(t, string(once)).Document
		second.Checksum = ""
		twice, _ := yaml.Marshal(second)
		if diff := cmp.Diff(string(once), string(twice)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestDocumentMarshalsAsYuniKornsReply(t *testing.T) {
	reply := []byte(corpusFiles(t, "rest/config.json")["config.json"])
	var written Document
	if err := json.Unmarshal(reply, &written); err != nil {
		t.Fatal(err)
	}
	text, _ := yaml.Marshal(written)
	ours, _ := json.Marshal(mustParse(t, string(text)).Document)

	var got, want struct{ Partitions any }
	if err := json.Unmarshal(ours, &got); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(reply, &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func mustParse(t *testing.T, text string) *Config {
	t.Helper()
	cfg, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}
