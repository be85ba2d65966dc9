// Package openapi serves the description of Allot's own routes.
//
// In openapi.yaml the paths are written by hand. The schemas come from the types of package
// view, and "go test ./internal/serve/openapi -update" writes them again.
package openapi

import (
	_ "embed"
	"encoding/json"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/allot-scheduler/allot/internal/view"
)

// Path is where the description is served.
const Path = view.Prefix + "/openapi.json"

//go:embed openapi.yaml
var source []byte

// JSON returns the description.
var JSON = sync.OnceValues(func() (json.RawMessage, error) {
	var document map[string]any
	if err := yaml.Unmarshal(source, &document); err != nil {
		return nil, err
	}
	return json.Marshal(document)
})
