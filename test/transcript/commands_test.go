package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// command is one line: a verb, bare words, and key=value options.
type command struct {
	verb, rest string
	words      []string
	options    map[string]string
}

func parseCommand(line string) command {
	fields := strings.Fields(line)
	c := command{verb: fields[0], rest: strings.TrimSpace(line[len(fields[0]):]), options: map[string]string{}}
	for _, field := range fields[1:] {
		if key, value, isOption := strings.Cut(field, "="); isOption {
			c.options[key] = value
		} else {
			c.words = append(c.words, field)
		}
	}
	return c
}

func (c command) has(word string) bool { return slices.Contains(c.words[1:], word) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (c command) number(key string, fallback int) int {
	return must(strconv.Atoi(cmp.Or(c.options[key], strconv.Itoa(fallback))))
}

func (c command) amounts() config.Quantities {
	amounts := config.Quantities{}
	for option, name := range map[string]string{"cpu": "vcore", "memory": "memory", "pods": "pods", "gpu": "gpu"} {
		if text, given := c.options[option]; given {
			amounts[name] = must(config.ParseQuantity(name, text))
		}
	}
	return amounts
}

func (w *world) size(c command) resource.Vector { return must(w.names.Vector(c.amounts())).Positive() }

func (w *world) apply(input msg.Input) { w.scheduler.Apply(w.now, input) }

func (w *world) report(err error) {
	if err != nil {
		w.say("refused: %v", err)
	}
}

func (w *world) run(line string) {
	c := parseCommand(line)
	if !w.runNodeCommand(c) && !w.runClassCommand(c) && !w.runWorkCommand(c) && !w.runOperatorCommand(c) && !w.runReservationCommand(c) && !w.runScriptCommand(c) {
		w.t.Fatalf("unknown command %q", line)
	}
	if err := w.scheduler.Check(); err != nil {
		w.t.Fatalf("after %q: %v", line, err)
	}
}

func (w *world) runNodeCommand(c command) bool {
	switch c.verb {
	case "node":
		w.labels[c.words[0]] = c.prefixed("label")
		w.apply(&msg.AddNode{ID: c.words[0], Capacity: w.size(c), Attributes: w.labels[c.words[0]], Drained: c.has("drained")})
	case "resize-node":
		w.apply(&msg.ResizeNode{ID: c.words[0], Capacity: w.size(c)})
	case "drain", "open":
		w.apply(&msg.DrainNode{ID: c.words[0], Drained: c.verb == "drain"})
	case "remove-node":
		w.apply(&msg.RemoveNode{ID: c.words[0]})
	case "foreign":
		w.apply(&msg.Ask{Key: c.words[0], Node: c.options["on"], Size: w.size(c), Foreign: true})
	default:
		return false
	}
	return true
}

func (w *world) runWorkCommand(c command) bool {
	switch c.verb {
	case "app":
		w.addApp(c)
	case "remove-app":
		w.apply(&msg.RemoveApp{ID: c.words[0]})
	case "quota":
		w.apply(&msg.SetQuota{App: c.words[0], MaxResources: w.size(c)})
	case "ask":
		w.addAsks(c)
	case "resize":
		w.apply(&msg.Ask{App: appOf(c.words[0]), Key: c.words[0], Size: w.size(c)})
	case "release":
		why := msg.Termination(slices.Index(terminationNames, cmp.Or(c.options["as"], "stopped")))
		for _, key := range c.words {
			release := &msg.Release{App: appOf(key), Key: key, Why: why}
			if strings.HasSuffix(key, "*") {
				release.Key = ""
			}
			delete(w.placed, key)
			w.apply(release)
		}
	case "confirm":
		for _, release := range slices.Clone(w.stopping) {
			if len(c.words) == 0 || slices.Contains(c.words, release.Key) {
				delete(w.placed, release.Key)
				w.apply(release)
			}
		}
	default:
		return false
	}
	return true
}

// appOf is empty for foreign work, whose keys have no slash.
func appOf(key string) string { return key[:max(0, strings.IndexByte(key, '/'))] }

func (w *world) addApp(c command) {
	id := c.words[0]
	app := &msg.AddApp{ID: id, Queue: "root." + cmp.Or(c.options["queue"], id), User: "nobody", Tags: c.prefixed("tag"), HardGang: c.has("hard")}
	if user, given := c.options["user"]; given {
		app.User = user
	}
	if groups := c.options["groups"]; groups != "" {
		app.Groups = strings.Split(groups, ",")
	}
	if members := c.number("gang", 0); members > 0 {
		app.Gang = w.size(c).Times(int64(members))
		app.GangTimeout = must(time.ParseDuration(cmp.Or(c.options["timeout"], "0s")))
	} else if size := w.size(c); len(size) > 0 {
		app.MaxResources = size
	}
	if runtime, given := c.options["runtime"]; given {
		app.Tags["allot-scheduler/runtime"] = runtime
	}
	app.Tags["application.create.force"] = strconv.FormatBool(c.has("force"))
	w.askCounts[id] += 0
	w.apply(app)
}

func (w *world) addAsks(c command) {
	id := c.words[0]
	if _, known := w.askCounts[id]; !known {
		w.addApp(command{words: []string{id}})
	}
	for range c.number("count", 1) {
		ask := &msg.Ask{
			App: id, Key: fmt.Sprintf("%s/%d", id, w.askCounts[id]), Size: w.size(c), Priority: int32(c.number("priority", 0)),
			Node: c.options["on"], RequiredNode: c.options["requires"], TaskGroup: c.options["group"], Placeholder: c.has("placeholder"),
			Preemptible: !c.has("optout"), Originator: c.has("originator"), MayPreempt: !c.has("meek"), Class: w.classes[c.options["class"]],
		}
		if runtime, given := c.options["runtime"]; given {
			ask.Tags = []msg.Tag{{Key: "allot-scheduler/runtime", Value: runtime}}
		}
		for key, value := range c.prefixed("tag") {
			ask.Tags = append(ask.Tags, msg.Tag{Key: key, Value: value})
		}
		w.askCounts[id]++
		w.asks = append(w.asks, ask)
		w.apply(ask)
	}
}

func (w *world) runOperatorCommand(c command) bool {
	switch c.verb {
	case "partition":
		w.partitionKeys = append(w.partitionKeys, c.rest)
	case "root":
		w.rootKeys = append(w.rootKeys, c.rest)
	case "queues":
		w.load(c.rest)
	case "no-partitions":
		w.report(w.scheduler.Configure(w.now, must(config.Parse("partitions: []"))))
	case "suspend", "resume":
		what := msg.Suspension{App: c.options["app"], Queue: c.options["queue"]}
		w.report(w.scheduler.Suspend(w.now, what, c.verb == "suspend"))
	case "pause", "unpause":
		w.apply(&msg.Pause{Paused: c.verb == "pause"})
	default:
		return false
	}
	return true
}

func (w *world) load(children string) {
	lines := func(indent string, items []string) string {
		return "\n" + indent + strings.Join(items, "\n"+indent)
	}
	text := "partitions:\n- name: default" + lines("  ", w.partitionKeys) +
		"\n  queues:\n  - name: root\n    submitacl: '*'" + lines("    ", w.rootKeys) +
		"\n    queues:" + lines("    ", strings.Split(children, "\n"))
	w.partitionKeys, w.rootKeys = nil, nil
	file, err := config.Parse(text)
	if err == nil {
		err = w.scheduler.Configure(w.now, file)
	}
	w.report(err)
}

func (w *world) runScriptCommand(c command) bool {
	switch c.verb {
	case "schedule", "wait":
		w.wait(must(time.ParseDuration(cmp.Or(c.rest, "0s"))))
		w.sayParked()
	case "why":
		reason, _ := w.scheduler.Why(w.now, "", appOf(c.words[0]), c.words[0])
		w.say("%s: %s", c.words[0], reason.Text)
	case "refuse":
		w.refusals = append(w.refusals, refusal{c.words[0], c.words[1], c.options["unless-gone"]})
	case "apart":
		for _, who := range c.words {
			w.apart[who] = true
		}
	case "allow":
		w.refusals = nil
	case "show":
		w.shown[c.words[0]] = true
	default:
		return false
	}
	return true
}
