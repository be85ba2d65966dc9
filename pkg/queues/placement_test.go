package queues

import (
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

// factsByPath is a queue tree for placement alone.
type factsByPath map[string]queueFacts

func (f factsByPath) placementFacts(path string) (queueFacts, bool) {
	facts, exists := f[path]
	return facts, exists
}

func (f factsByPath) childNames(parent string) (names []string) {
	for path := range f {
		if pathAbove(path) == parent {
			names = append(names, path[len(parent)+1:])
		}
	}
	return names
}

func placementRules(t *testing.T, rules string) []*config.Rule {
	t.Helper()
	cfg, err := config.Parse(`partitions: [{queues: [{name: eng, parent: true, queues: [{name: batch}]}], placementrules: [` + rules + `]}]`)
	if err != nil {
		t.Fatal(err)
	}
	return cfg.Partitions[0].Rules
}

func placementTree() factsByPath {
	return factsByPath{
		"root":           {submitACL: config.ACL{Groups: []string{"staff"}}},
		"root.eng":       {},
		"root.eng.batch": {leaf: true},
		"root.old":       {draining: true},
		"root.old.jobs":  {leaf: true, draining: true},
		"root.guests":    {adminACL: config.ACL{Users: []string{"guest"}}},
	}
}

func TestPlacement(t *testing.T) {
	const (
		provided = `{name: provided, create: true}`
		batch    = `{name: fixed, value: root.eng.batch}`
	)
	for _, tc := range []struct {
		name, rules, queue, user string
		want, rejection          string
	}{
		{name: "no rules", queue: "root.Eng.BATCH", want: "root.eng.batch"},
		{name: "relative name", rules: provided, queue: "a.B", want: "root.a_dot_b"},
		{name: "Root is not root", rules: provided, queue: "Root.a", want: "root.root_dot_a"},
		{name: "several new levels", rules: provided, queue: "root.a.b.c", want: "root.a.b.c"},
		{name: "user", rules: `{name: User, create: true}`, user: "root.Ann", want: "root.root_dot_ann"},
		{name: "tag in any case", rules: `{name: tag, value: NAMESPACE, create: true}`, want: "root.web"},
		{name: "absolute skips the parent", rules: `{name: provided, parent: {name: tag, value: absent}}`, queue: "root.eng.batch", want: "root.eng.batch"},
		{name: "chain of parents", rules: `{name: user, create: true, parent: {name: tag, value: namespace, create: true, parent: {name: fixed, value: eng}}}`, want: "root.eng.web.ann"},
		{name: "fixed keeps dots", rules: `{name: fixed, value: Eng.Batch}`, want: "root.eng.batch"},
		{name: "rootish is relative", rules: `{name: fixed, value: rootish, create: true}`, want: "root.rootish"},
		{name: "root as a parent", rules: `{name: user, create: true, parent: {name: fixed, value: root}}`, want: "root.ann"},
		{name: "admin ACL of an ancestor", rules: provided, queue: "root.guests.a", user: "guest", want: "root.guests.a"},

		{name: "next after a missing queue", rules: `{name: provided},` + batch, queue: "root.x", want: "root.eng.batch"},
		{name: "next after a parent", rules: provided + "," + batch, queue: "root.eng", want: "root.eng.batch"},
		{name: "next after a draining leaf", rules: provided + "," + batch, queue: "root.old.jobs", want: "root.eng.batch"},
		{name: "next after the ACL", rules: provided + `,{name: fixed, value: guests.a, create: true}`, queue: "root.x", user: "guest", want: "root.guests.a"},
		{name: "next after the test rule", rules: `{name: test},` + batch, queue: "root.x", want: "root.eng.batch"},

		{name: "allow by group", rules: `{name: user, create: true, filter: {groups: [x, staff]}}`, want: "root.ann"},
		{name: "unanchored pattern", rules: `{name: user, create: true, filter: {users: ["n+"]}}`, want: "root.ann"},
		{name: "deny others", rules: `{name: user, create: true, filter: {type: deny, users: [bob]}}`, want: "root.ann"},
		{name: "Deny denies", rules: `{name: user, create: true, filter: {type: Deny, groups: ["^st"]}}`, rejection: `filter leaves out user "ann"`},
		{name: "deny without lists", rules: `{name: user, create: true, filter: {type: deny}}`, rejection: "filter"},
		{name: "list that lost its names", rules: `{name: user, create: true, filter: {users: ["a.*", "b.*"]}}`, rejection: "filter"},

		{name: "typo", queue: "root.egn.bacth", rejection: "root.egn.bacth does not exist (did you mean root.eng.batch?)"},
		{name: "root left out", queue: "eng.batch", rejection: "did you mean root.eng.batch?"},
		{name: "each rule's cause", rules: `{name: tag, value: team}, {name: provided}`, queue: "root.eng", rejection: `rule 1 (tag): the application has no tag "team"; rule 2 (provided): queue root.eng is a parent`},
		{name: "draining", queue: "root.old.jobs", rejection: "root.old.jobs is draining"},
		{name: "ACL", queue: "root.eng.batch", user: "guest", rejection: `no ACL on root.eng.batch or above admits user "guest"`},
		{name: "parent needs its own create", rules: `{name: user, create: true, parent: {name: tag, value: namespace}}`, rejection: "parent rule (tag): queue root.web does not exist"},
		{name: "recovery queue", rules: provided, queue: recoveryPath, rejection: "kept for recovered"},
		{name: "under the recovery queue", rules: provided, queue: recoveryPath + ".a", rejection: "kept for recovered"},
		{name: "bad name is final", rules: provided + "," + batch, queue: "a\nb", rejection: `"a\nb" is not a valid queue name`},
		{name: "empty level", rules: provided, queue: "root..a", rejection: "not a valid queue name"},
		{name: "leaf as a parent is final", rules: `{name: user, parent: {name: provided}},` + batch, queue: "root.eng.batch", rejection: "is a leaf"},
		{name: "under a leaf is final", rules: provided + "," + batch, queue: "root.eng.batch.a", rejection: "under the leaf root.eng.batch"},
		{name: "under a draining queue is final", rules: provided + "," + batch, queue: "root.old.a", rejection: "under the draining queue root.old"},
		{name: "64 levels", rules: provided, queue: "root" + strings.Repeat(".a", 63), want: "root" + strings.Repeat(".a", 63)},
		{name: "65 levels", rules: provided, queue: "root" + strings.Repeat(".a", 64), rejection: "limit of 64 levels"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			app := &msg.AddApp{Queue: tc.queue, User: "ann", Groups: []string{"staff"}, Tags: map[string]string{"nameSpace": "Web"}}
			if tc.user != "" {
				app.User = tc.user
			}
			if tc.user == "guest" {
				app.Groups = []string{"guest"}
			}
			rules := placementRules(t, tc.rules)
			got, err := place(rules, app, false, placementTree())
			if got != tc.want || (err == nil) != (tc.rejection == "") || err != nil && !strings.Contains(err.Error(), tc.rejection) {
				t.Errorf("got %q, %v; want %q, %q", got, err, tc.want, tc.rejection)
			}
			if tc.rejection != "" {
				tc.want = recoveryPath
			}
			if got, err := place(rules, app, true, placementTree()); got != tc.want || err != nil {
				t.Errorf("forced: got %q, %v; want %q", got, err, tc.want)
			}
		})
	}
}

func TestPlacementFallsBackToDefault(t *testing.T) {
	tree := placementTree()
	tree[fallbackPath] = queueFacts{leaf: true}
	app := &msg.AddApp{Queue: "root.absent", User: "ann", Groups: []string{"staff"}}
	if got, _ := place(nil, app, false, tree); got != fallbackPath {
		t.Errorf("got %q", got)
	}
	if got, _ := place(nil, app, true, tree); got != recoveryPath {
		t.Errorf("forced: got %q", got)
	}
	app.Groups = []string{"guests"}
	if _, err := place(nil, app, false, tree); err == nil || !strings.Contains(err.Error(), "fallback: no ACL on root.default") {
		t.Errorf("without access: %v", err)
	}
	app.Queue, app.Groups = "bad name", []string{"staff"}
	if got, err := place(nil, app, false, tree); err == nil {
		t.Errorf("a final miss went on to %q", got)
	}
}
