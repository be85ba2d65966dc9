package admission

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strings"

	"go.uber.org/zap"
	admissionv1 "k8s.io/api/admission/v1"
	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/config"
)

const defaultsMap, configsMap = "yunikorn-defaults", "yunikorn-configs"

func holdsSettings(configMap string) bool { return configMap == defaultsMap || configMap == configsMap }

// merged returns the settings as they would be after an edit, or as they are if that is nil.
func (w *webhook) merged(edited *v1.ConfigMap) (map[string]string, error) {
	settings := map[string]string{}
	for _, name := range []string{defaultsMap, configsMap} {
		configMap, _ := w.configMaps.Get(name) // either may be absent
		if edited != nil && edited.Name == name {
			configMap = edited
		}
		if configMap == nil {
			continue
		}
		maps.Copy(settings, configMap.Data)
		for key, packed := range configMap.BinaryData {
			plainKey, ok := strings.CutSuffix(key, ".gz")
			if !ok {
				continue
			}
			reader, err := gzip.NewReader(bytes.NewReader(packed))
			if err != nil {
				return nil, fmt.Errorf("%s in %s: %w", key, name, err)
			}
			text, err := io.ReadAll(io.LimitReader(reader, maxReview+1))
			if err != nil {
				return nil, fmt.Errorf("%s in %s: %w", key, name, err)
			}
			settings[plainKey] = string(text)
		}
	}
	return settings, nil
}

func (w *webhook) reload() {
	var rules *rules
	settings, err := w.merged(nil)
	if err == nil {
		rules, err = parseRules(settings)
	}
	if err != nil {
		w.log.Error("the admission webhook keeps its last good settings", zap.Error(err))
		return
	}
	w.rules.Store(rules)
}

// validateSettings reviews an edit of one of the two ConfigMaps. What is doubtful but valid
// in a queue file comes back as warnings, which kubectl prints.
func (w *webhook) validateSettings(_ context.Context, request *admissionv1.AdmissionRequest) (v verdict, err error) {
	if request.Kind.Kind != "ConfigMap" || request.Namespace != w.namespace || !holdsSettings(request.Name) {
		return v, nil
	}
	var edited v1.ConfigMap
	if err := json.Unmarshal(request.Object.Raw, &edited); err != nil {
		return v, err
	}
	settings, err := w.merged(&edited)
	if err != nil {
		return v, err
	}
	if _, err := parseRules(settings); err != nil {
		return v, err
	}
	key := cmp.Or(settings["service.policyGroup"], "queues") + ".yaml"
	if settings[key] == "" {
		return v, nil // the default queues
	}
	queues, err := config.Parse(settings[key])
	if err != nil {
		return v, fmt.Errorf("%s: %w", key, err)
	}
	for _, warning := range queues.Warnings {
		v.warnings = append(v.warnings, key+": "+warning.String())
	}
	return v, nil
}
