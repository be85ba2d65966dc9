package queues

import (
	"errors"
	"fmt"
	"strings"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

const (
	// recoveryPath takes the forced applications that have nowhere else to go.
	recoveryPath = "root.@recovery@"
	// fallbackPath takes the other applications that no rule places, if it exists.
	fallbackPath = "root.default"
)

// placementView is what placement reads of the queue tree. Paths are full and in
// lower case, and root always exists.
type placementView interface {
	placementFacts(path string) (facts queueFacts, exists bool)
	// childNames is asked only to word a rejection; any order will do.
	childNames(path string) []string
}

// queueFacts holds a queue's own ACLs, without those of its ancestors.
type queueFacts struct {
	leaf, draining      bool
	submitACL, adminACL config.ACL
}

// place chooses the leaf for an application. The caller creates whatever is missing
// of the returned path, which place has found to be possible. A forced application
// is never rejected.
func place(rules []*config.Rule, app *msg.AddApp, forced bool, tree placementView) (path string, err error) {
	if len(rules) == 0 {
		rules = []*config.Rule{{Name: "provided"}}
	}
	p := placement{app, tree}
	var misses []miss
	final := false
	for _, rule := range rules {
		path, why := p.try(rule)
		if why == nil {
			return path, nil
		}
		misses = append(misses, *why)
		if final = why.final(); final {
			break
		}
	}
	if forced {
		return recoveryPath, nil
	}
	causes := make([]string, len(misses))
	if !final {
		why := p.admit(fallbackPath, false)
		if why == nil {
			return fallbackPath, nil
		}
		if why.cause != queueMissing {
			causes = append(causes, "fallback: "+p.explain(why))
		}
	}
	for i := range misses {
		causes[i] = fmt.Sprintf("rule %d (%s): %s", i+1, rules[i].Name, p.explain(&misses[i]))
	}
	return "", errors.New("no queue takes the application: " + strings.Join(causes, "; "))
}

type placement struct {
	app  *msg.AddApp
	tree placementView
}

func (p placement) try(rule *config.Rule) (string, *miss) {
	path, why := p.target(rule)
	if why != nil {
		return "", why
	}
	return path, p.admit(path, rule.Create)
}

// target returns the path that a rule yields, whether or not it exists.
func (p placement) target(rule *config.Rule) (string, *miss) {
	var name string
	switch rule.Name {
	case "provided":
		name = p.app.Queue
	case "user":
		name = p.app.User
	case "tag":
		name = p.app.Tag(rule.Value)
	case "fixed":
		name = rule.Value
	}
	if name == "" {
		return "", &miss{cause: nothingNamed, rule: rule}
	}
	if !rule.Filter.Passes(p.app.User, p.app.Groups) {
		return "", &miss{cause: filteredOut}
	}

	absolute := rule.Name != "user" && strings.HasPrefix(name, "root.") || rule.Name == "fixed" && rule.Absolute()
	if !absolute && rule.Name != "fixed" {
		name = strings.ReplaceAll(name, ".", "_dot_")
	}
	for level := range strings.SplitSeq(name, ".") {
		if !config.ValidQueueName(level) {
			return "", &miss{cause: badName, path: name}
		}
	}
	path := strings.ToLower(name)
	if !absolute {
		parent, why := p.parentTarget(rule.Parent)
		if why != nil {
			return "", why
		}
		path = parent + "." + path
	}
	if strings.Count(path, ".") >= config.MaxDepth {
		return "", &miss{cause: tooDeep, path: path}
	}
	return path, nil
}

func (p placement) parentTarget(rule *config.Rule) (string, *miss) {
	if rule == nil {
		return "root", nil
	}
	path, why := p.target(rule)
	if why == nil {
		facts, exists := p.tree.placementFacts(path)
		switch {
		case exists && facts.leaf:
			why = &miss{cause: parentIsLeaf, path: path}
		case !exists && !rule.Create:
			why = &miss{cause: queueMissing, path: path}
		default:
			return path, nil
		}
	}
	if why.parentRule == nil {
		why.parentRule = rule
	}
	return "", why
}

// admit checks that the application may run at path.
func (p placement) admit(path string, create bool) *miss {
	if path == recoveryPath || strings.HasPrefix(path, recoveryPath+".") {
		return &miss{cause: keptForRecovery}
	}
	nearest, facts := p.nearestExisting(path)
	exists := nearest == path
	switch {
	case !exists && !create:
		return &miss{cause: queueMissing, path: path}
	case exists && !facts.leaf:
		return &miss{cause: queueIsParent, path: path}
	case exists && facts.draining:
		return &miss{cause: queueDraining, path: path}
	case !p.maySubmit(nearest):
		return &miss{cause: accessDenied, path: nearest}
	case !exists && facts.leaf:
		return &miss{cause: belowLeaf, path: path}
	case !exists && facts.draining:
		return &miss{cause: belowDraining, path: path}
	}
	return nil
}

func (p placement) nearestExisting(path string) (string, queueFacts) {
	for ; path != ""; path = pathAbove(path) {
		if facts, exists := p.tree.placementFacts(path); exists {
			return path, facts
		}
	}
	return "", queueFacts{}
}

// maySubmit looks for a grant on the queue or any ancestor: a child cannot revoke.
func (p placement) maySubmit(path string) bool {
	for ; path != ""; path = pathAbove(path) {
		facts, _ := p.tree.placementFacts(path)
		if facts.submitACL.Admits(p.app.User, p.app.Groups) || facts.adminACL.Admits(p.app.User, p.app.Groups) {
			return true
		}
	}
	return false
}

// pathAbove is empty for root.
func pathAbove(path string) string { return path[:max(strings.LastIndexByte(path, '.'), 0)] }
