package config

import (
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Source is the text of a queue file, and where it stands in the file that held it.
type Source struct {
	Text string
	// key is the key of the ConfigMap or Helm values that held the text; empty for a bare queue file.
	key string
	// If linesFollow, the lines of Text stand right below line; otherwise they are
	// folded or encoded there.
	line        int
	linesFollow bool
}

// Check is like the function Check, but counts lines in the outer file. It warns of an
// empty text, which a shim may mean to send but a person seldom means to save.
func (s Source) Check() []Problem {
	if s.Text == "" {
		return []Problem{{Warning: true, Message: "the queue file is empty, so the default applies: a queue per namespace, open to all"}}
	}
	problems := Check(s.Text)
	for i := range problems {
		p := &problems[i]
		if s.key != "" && !s.linesFollow && p.Line > 0 {
			p.Message += fmt.Sprintf(" (line %d of %s)", p.Line, shown(s.key))
			p.Line = 0
		}
		p.Line += s.line
	}
	return problems
}

// Read takes a queue file, Kubernetes manifests with ConfigMaps that wrap queue files,
// or a Helm chart's values, and returns at least one Source. It stops reading past
// MaxBytes.
func Read(r io.Reader) ([]Source, error) {
	text, err := readLimited(r)
	if err != nil {
		return nil, err
	}
	if _, err := measure(text); err != nil {
		return nil, err
	}
	// Parsing is the greater part of the cost, so a bare file is left to Check.
	if plain := narrowed(text); countKey(plain, "kind")+countKey(plain, helmKey) == 0 {
		return []Source{{Text: text}}, nil
	}
	var sources []Source
	manifests := false
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case err != nil && !manifests:
			return []Source{{Text: text}}, nil // Check words any syntax error
		case errors.Is(err, io.EOF) && len(sources) == 0:
			return nil, errors.New("no manifest here of kind ConfigMap has the key queues.yaml, or the key that its service.policyGroup names")
		case errors.Is(err, io.EOF):
			return sources, nil
		case err != nil:
			return nil, err
		}
		top := doc.Content[0]
		if r := newReport(); !aliasesEnd(r, top) {
			return nil, errors.New(r.problems[0].String())
		}
		kind := valueOf(top, "kind")
		if kind == "" && !manifests && !isNull(top) {
			if defaults := helmDefaults(top); defaults != nil {
				return readHelmDefaults(defaults)
			}
			return []Source{{Text: text}}, nil
		}
		manifests = manifests || kind != ""
		for _, configMap := range configMapsIn(top) {
			_, data := lookup(configMap, "data")
			_, binaryData := lookup(configMap, "binaryData")
			if source, found, err := unwrap(data, binaryData); err != nil {
				return nil, err
			} else if found {
				sources = append(sources, source)
			}
		}
	}
}

// helmKey is the value that YuniKorn's chart turns into the data of a ConfigMap.
const helmKey = "yunikornDefaults"

// helmDefaults finds helmKey at the top or, as a subchart's values stand, one level
// down. It is nil for anything but a values file.
func helmDefaults(top *yaml.Node) *yaml.Node {
	if key, _ := lookup(top, "partitions"); key != nil || top.Kind != yaml.MappingNode {
		return nil
	}
	for _, values := range append([]*yaml.Node{top}, top.Content...) {
		if _, defaults := lookup(values, helmKey); defaults != nil && resolved(values).Kind == yaml.MappingNode {
			return defaults
		}
	}
	return nil
}

func readHelmDefaults(defaults *yaml.Node) ([]Source, error) {
	source, found, err := unwrap(defaults, nil)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, fmt.Errorf("line %d: %s lacks the key queues.yaml, or the key that its service.policyGroup names", defaults.Line, helmKey)
	}
	return []Source{source}, nil
}

// configMapsIn takes one manifest, or the List in which kubectl prints several.
func configMapsIn(manifest *yaml.Node) []*yaml.Node {
	objects := []*yaml.Node{manifest}
	if _, items := lookup(manifest, "items"); items != nil && valueOf(manifest, "kind") == "List" {
		objects = slices.Clone(items.Content)
	}
	return slices.DeleteFunc(objects, func(object *yaml.Node) bool { return valueOf(object, "kind") != "ConfigMap" })
}

func readLimited(r io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if len(content) > MaxBytes {
		return "", errTooLarge
	}
	return string(content), err
}

// unwrap finds the queue file that the Kubernetes shim would take from the two
// parts of a ConfigMap, either of which may be nil.
func unwrap(data, binaryData *yaml.Node) (s Source, found bool, err error) {
	key := cmp.Or(valueOf(data, "service.policyGroup"), "queues") + ".yaml"

	if _, value := lookup(binaryData, key+".gz"); value != nil {
		var text string
		unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(value.Value)))
		if err == nil {
			text, err = readLimited(unzipped)
		}
		if err != nil {
			return s, false, fmt.Errorf("line %d: cannot unpack %s as gzip in base64: %w", value.Line, shown(key+".gz"), err)
		}
		return Source{Text: text, key: key, line: value.Line}, true, nil
	}
	_, value := lookup(data, key)
	if value == nil {
		return s, false, nil
	}
	if value.Kind != yaml.ScalarNode {
		return s, false, fmt.Errorf("line %d: %s must be text: put | after the colon", value.Line, shown(key))
	}
	return Source{Text: valueOf(data, key), key: key, line: value.Line, linesFollow: value.Style&yaml.LiteralStyle != 0}, true, nil
}
