package admission

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// rules are the settings under "admissionController.". Those about application IDs are not
// among them: the scheduler makes up a missing ID itself.
type rules struct {
	// process is empty to mean every namespace.
	process, bypass patterns

	// bypassAuth leaves the user annotation to whoever writes the pod.
	bypassAuth bool
	// Controllers copy the annotation from a template. External users and groups act for
	// others, as a notebook server does.
	trustControllers                           bool
	controllers, externalUsers, externalGroups patterns
}

// patterns match a text if any of them matches a part of it.
type patterns []*regexp.Regexp

func (p patterns) match(text string) bool {
	return slices.ContainsFunc(p, func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) })
}

func parseRules(settings map[string]string) (*rules, error) {
	var faults []error
	lookUp := func(key, otherwise string) string {
		if text, ok := settings["admissionController."+key]; ok {
			return text
		}
		return otherwise
	}
	list := func(key, otherwise string) (p patterns) {
		for text := range strings.SplitSeq(lookUp(key, otherwise), ",") {
			if text = strings.TrimSpace(text); text == "" {
				continue
			}
			pattern, err := regexp.Compile(text)
			if err != nil {
				faults = append(faults, fmt.Errorf("admissionController.%s: %w", key, err))
			}
			p = append(p, pattern)
		}
		return p
	}
	flag := func(key, otherwise string) bool {
		text := lookUp(key, otherwise)
		on, err := strconv.ParseBool(strings.TrimSpace(text))
		if err != nil {
			faults = append(faults, fmt.Errorf("admissionController.%s: %q is neither true nor false", key, text))
		}
		return on
	}
	r := &rules{
		process:          list("filtering.processNamespaces", ""),
		bypass:           list("filtering.bypassNamespaces", "^kube-system$"),
		bypassAuth:       flag("accessControl.bypassAuth", "false"),
		trustControllers: flag("accessControl.trustControllers", "true"),
		controllers:      list("accessControl.systemUsers", "^system:serviceaccount:kube-system:"),
		externalUsers:    list("accessControl.externalUsers", ""),
		externalGroups:   list("accessControl.externalGroups", ""),
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return r, nil
}

// routes says whether the lists give a namespace's pods to the scheduler.
func (r *rules) routes(namespace string) bool {
	return (len(r.process) == 0 || r.process.match(namespace)) && !r.bypass.match(namespace)
}
