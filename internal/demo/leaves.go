package demo

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
)

// maxLeaves bounds the load that a config with very many queues gets.
const maxLeaves = 50

// streamsFor makes up work for the leaves of somebody else's config.
func streamsFor(text string) ([]*stream, error) {
	cfg, err := config.Parse(text)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(cfg.Partitions, func(p *config.Partition) bool { return p.Name == partition })
	if i < 0 {
		return nil, errors.New(`the config has no partition named "default" for the simulated cluster to join`)
	}
	p := cfg.Partitions[i]
	var streams []*stream
	all := leaves(p.Root, "root", nil)
	for _, l := range all[:min(len(all), maxLeaves)] {
		streams = append(streams, l.streams(p.Rules)...)
	}
	// One job is too large for any node, and one is refused by every node.
	huge, picky := *streams[0], *streams[0]
	huge.name, huge.size, huge.tasks, huge.backlog = "oversized", cores(48), 1, 1
	picky.name, picky.tasks, picky.backlog = armOnly, 1, 1
	return append(streams, &huge, &picky), nil
}

// leaf is a queue to submit to, with the configured queues from the root down to it.
type leaf struct {
	path, name string
	queues     []*config.Queue
}

// leaves lists the leaves below q. A parent without children gets two made-up
// ones, for a placement rule to create.
func leaves(q *config.Queue, path string, above []*config.Queue) []leaf {
	queues := append(slices.Clip(above), q)
	if !q.Parent {
		return []leaf{{path, q.Name, queues}}
	}
	if len(q.Children) == 0 {
		return []leaf{{path + ".team-a", "team-a", queues}, {path + ".team-b", "team-b", queues}}
	}
	var found []leaf
	for _, child := range q.Children {
		found = append(found, leaves(child, path+"."+child.Name, queues)...)
	}
	return found
}

func (l leaf) streams(rules []*config.Rule) []*stream {
	user, group := l.submitter()
	tags := map[string]string{}
	for _, rule := range rules {
		namesake := strings.ReplaceAll(l.name, "_dot_", ".")
		if rule.Name == "tag" {
			tags[rule.Value] = l.path
		} else if rule.Name == "user" && !rule.Create && config.ValidUser(namesake) {
			user = namesake
		}
	}
	short := stream{
		name: "task", queue: l.path, user: user, group: group, tags: tags,
		size: l.fit(cores(1)), tasks: 3, runs: time.Second, every: time.Second, backlog: 3,
	}
	long, gang := short, short
	long.name, long.size, long.tasks, long.runs, long.every = "batch", l.fit(cores(4)), 10, 15*time.Second, 5*time.Second
	gang.name, gang.gang, gang.backlog, gang.runs, gang.every = "gang", true, 1, 10*time.Second, 10*time.Second
	return []*stream{&short, &long, &gang}
}

// submitter picks the user and group that the nearest ACL or limit names, so
// that the work is admitted and meets the limits.
func (l leaf) submitter() (user, group string) {
	user, group = "demo", "demo"
	pick := func(users, groups []string) {
		if len(users) > 0 && users[0] != config.Wildcard {
			user = users[0]
		}
		if len(groups) > 0 && groups[0] != config.Wildcard {
			group = groups[0]
		}
	}
	for _, q := range l.queues {
		for _, limit := range q.Limits {
			pick(limit.Users, limit.Groups)
		}
	}
	for _, q := range l.queues {
		pick(q.AdminACL.Users, q.AdminACL.Groups)
		pick(q.SubmitACL.Users, q.SubmitACL.Groups)
	}
	return user, group
}

// fit shrinks size until a few tasks fit within every max and limit above the leaf.
func (l leaf) fit(size config.Quantities) config.Quantities {
	shrink := func(bounds config.Quantities) {
		for name, amount := range size {
			if bound, limited := bounds[name]; limited && bound == 0 {
				delete(size, name)
			} else if limited {
				size[name] = min(amount, max(bound/4, 1))
			}
		}
	}
	for _, q := range l.queues {
		shrink(q.Max)
		if q.Template != nil {
			shrink(q.Template.Max)
		}
		for _, limit := range q.Limits {
			shrink(limit.MaxResources)
		}
	}
	return size
}
