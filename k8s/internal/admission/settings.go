package admission

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"go.uber.org/zap"
	admissionv1 "k8s.io/api/admission/v1"
	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/k8s/internal/settings"
)

func holdsSettings(configMap string) bool {
	return configMap == settings.Defaults || configMap == settings.Configs
}

// merged returns the keys as they would be after an edit, or as they are if that is nil.
func (w *webhook) merged(edited *v1.ConfigMap) (map[string]string, error) {
	get := func(name string) *v1.ConfigMap {
		if edited != nil && edited.Name == name {
			return edited
		}
		configMap, _ := w.configMaps.Get(name) // nil if absent
		return configMap
	}
	return settings.Merge(get(settings.Defaults), get(settings.Configs))
}

func (w *webhook) reload() {
	var rules *rules
	keys, err := w.merged(nil)
	if err == nil {
		rules, err = parseRules(keys)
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
	keys, err := w.merged(&edited)
	if err != nil {
		return v, err
	}
	if _, err := parseRules(keys); err != nil {
		return v, err
	}
	parsed, err := settings.Parse(keys)
	if err != nil { // the scheduler goes on with the defaults
		v.warnings = strings.Split(err.Error(), "\n")
	}
	key := parsed.QueueKey
	if keys[key] == "" {
		return v, nil // the default queues
	}
	queues, err := config.Parse(keys[key])
	if err != nil {
		return v, fmt.Errorf("%s: %w", key, err)
	}
	for _, warning := range queues.Warnings {
		v.warnings = append(v.warnings, key+": "+warning.String())
	}
	return v, nil
}
