package transcript

import (
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/msg"
)

// prefixed returns the options that are written PREFIX:KEY=VALUE.
func (c command) prefixed(prefix string) map[string]string {
	found := map[string]string{}
	for option, value := range c.options {
		if key, has := strings.CutPrefix(option, prefix+":"); has {
			found[key] = value
		}
	}
	return found
}

func (w *world) runClassCommand(c command) bool {
	switch c.verb {
	case "class":
		w.classes[c.words[0]] = w.newClass(c)
	case "relabel":
		w.labels[c.words[0]] = c.prefixed("label")
		w.apply(&msg.RelabelNode{ID: c.words[0], Attributes: w.labels[c.words[0]]})
	case "recheck":
		w.apply(&msg.Recheck{Class: w.classes[c.options["class"]], Node: c.options["node"]})
	default:
		return false
	}
	return true
}

func (w *world) newClass(c command) *msg.Class {
	class := &msg.Class{OnePerNode: c.has("alone"), Choices: c.number("choices", 100), Excludes: func(node string) string {
		for key, value := range c.prefixed("label") {
			if w.labels[node][key] != value {
				return "selector"
			}
		}
		return ""
	}}
	if favourite := c.options["prefers"]; favourite != "" {
		class.Choose = func(_ string, nodes []string) int { return max(0, slices.Index(nodes, favourite)) }
	}
	return class
}

// Assume and Forget act only for asks with a class, so that the others meet a shim like Apache's.
func (w *world) Assume(key, node string) {
	if slices.ContainsFunc(w.asks, func(a *msg.Ask) bool { return a.Key == key && a.Class != nil }) {
		w.placed[key] = node
	}
}

func (w *world) Forget(key, _ string) { delete(w.placed, key) }
