package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
)

func partitionWith(keys string) string { return "partitions: [{" + keys + "}]" }
func rootWith(keys string) string      { return partitionWith("queues: [{name: root, " + keys + "}]") }
func queueWith(keys string) string     { return rootWith("queues: [{name: a, " + keys + "}]") }

func rulesWith(rules string) string {
	return partitionWith("placementrules: [" + rules + "], queues: [{name: leaf}, {name: open, parent: true}, {name: Implied, queues: [{name: b}]}]")
}

func reservationsWith(list string) string {
	return partitionWith("queues: [{name: eng, resources: {max: {gpu: 8}}, queues: [{name: b, resources: {max: {gpu: 3}}}, {name: c}]}]," +
		"reservations: [{id: r1, node: n1, queue: root.Eng, resources: {gpu: 6}}, " + list + "]")
}

func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func nested(levels int) string {
	return rootWith(strings.Repeat("queues: [{name: a, ", levels-1) + strings.Repeat("}]", levels-1))
}

// Each file has one problem, or none if want is empty. A want that starts with
// "warning: " is a warning.
var verdicts = []struct{ text, want string }{
	{"", ""},
	{"# nothing\n", "warning: no partitions"},
	{"\ufeffpartitions:\r\n- queues: []\r\n", ""},
	{"partitions: [{queues: []}]\n---\nother: 1", "warning: line 2: only the first"},
	{"partitions:\n\t- name: a", "line 2: invalid YAML: found character that cannot start any token (indent with spaces"},
	{rootWith("submitacl: *"), "wildcard needs quotes"},
	{"partitions:\n- name:\u00a0a\n  queues: []", "line 2 has a no-break space"},
	{"hello", "must be a mapping"},
	{"partitions: [{queues: []}, {name: DEFAULT, queues: []}]", "used twice"},
	{partitionWith("queues: ~"), "needs a queues list"},
	{partitionWith("queues: [{name: Root}]"), "lower case"},
	{partitionWith("queues: [], nodesortpolicy: {type: binpack}"), "neither fair nor binpacking"},
	{partitionWith("queues: [], nodesortpolicy: {resourceweights: {gpu: -1}}"), "negative"},
	{partitionWith("queues: [], nodesortpolicy: {resourceweights: {gpu: .nan}}"), "warning: not finite"},
	{partitionWith("queues: [], nodesortpolicy: {spare: [nvidia.com/gpu, fpga, fpga]}"), ""},
	{partitionWith("queues: [], nodesortpolicy: {spare: gpu}"), "must be a list"},
	{partitionWith("queues: [], nodesortpolicy: {spare: [{gpu: 1}]}"), "a list of names"},
	{partitionWith("queues: [], nodesortpolicy: {spare: ['']}"), `"" is not one`},
	{partitionWith("queues: [], nodesortpolicy: {spare: ['gpu, fpga']}"), `"gpu, fpga" is not one`},
	{partitionWith("queues: [], nodesortpolicy: {spare: [cpu]}"), "warning: calls vcore"},
	{partitionWith("queues: [], usergroupresolver: {type: LDAP}"), `warning: did you mean "ldap"`},
	{partitionWith("limits: &l [{users: [a], maxapplications: 1}], queues: [{name: root, limits: *l}]"), ""},
	{partitionWith("limits: [{users: [a], maxapplications: 1}], queues: [{name: root, limits: [{users: [a], maxapplications: 2}]}]"), "they differ"},
	{rootWith("resources: {max: {}}"), "root cannot have"},

	{queueWith("maxApplications: 1"), `did you mean "maxapplications"`},
	{queueWith("name: a"), `"name" is repeated`},
	{queueWith("parent: yes, maxapplications: 5.0, limits: ~, queues: [~]"), ""},
	{queueWith(`parent: "true"`), `true or false, not the quoted text "true"`},
	{queueWith(`maxapplications: "5"`), "whole number"},
	{queueWith("maxapplications: -1"), "whole number"},
	{queueWith("maxapplications: 5.5"), `warning: "5.5" is read as 5;`},
	{queueWith("maxapplications: 0.9"), "warning: read as 0, which is unlimited"},
	{queueWith("maxapplications: -2.5"), `warning: "-2.5" is read as`},
	{queueWith("maxapplications: -.inf"), `warning: "-.inf" is read as`},
	{queueWith("limits: [{users: [a], maxapplications: 020}]"), "warning: read as 16;"},
	{queueWith("maxapplications: 1_000, limits: [{users: [a], maxapplications: 0x10}, {users: [b], maxapplications: 1e2}]"), ""},
	{partitionWith("queues: [], nodesortpolicy: {resourceweights: {gpu: 010, vcore: 0.1}}"), "warning: read as 8;"},
	{queueWith("<<: 1"), "must be a mapping"},
	{queueWith("queues: [{name: b.c}]"), `"b.c" must be`},
	{queueWith("queues: [{parent: true}]"), "needs a name"},
	{queueWith("queues: [{name: b}, {name: B}]"), "used twice"},
	{queueWith("maxapplications: 2, queues: [{name: b}]"), "root.a.b: maxapplications is needed"},
	{queueWith("maxapplications: 2, queues: [{name: b, maxapplications: 3}]"), "3 > 2"},

	{queueWith("submitacl: 'a b c'"), "too many spaces"},
	{queueWith("adminacl: 'a  b'"), "too many spaces"},
	{queueWith("submitacl: 'a,system:b'"), `warning: "system:b" is dropped`},
	{queueWith("submitacl: 'a,*'"), "warning: * is dropped"},
	{queueWith("submitacl: 'a, b'"), "warning: are groups, not users"},

	{queueWith("resources: {max: {memory: ~}}"), "not a quantity"},
	{queueWith("resources: {max: {cpu: 1}}"), `warning: did you mean "vcore"`},
	{queueWith("resources: {max: {vcores: 1, gpu: 1}}"), `warning: did you mean "vcore"`},
	{queueWith("resources: {max: {gpu: 0}}"), "warning: only zeros"},
	{queueWith("resources: {max: {vcore: 1}, guaranteed: {vcore: 1500m, gpu: 1}, }, parent: true"), "vcore 1500m > 1"},
	{queueWith("resources: {max: {gpu: 1}}, queues: [{name: b, queues: [{name: c, resources: {max: {gpu: 2}}}]}]"), "root.a.b.c: max exceeds the max of root.a"},
	{queueWith("resources: {guaranteed: {gpu: 3}}, queues: [&b {name: b, resources: {guaranteed: {gpu: 2}}}, {name: c, queues: [*b]}]"), "gpu 4 > 3"},
	{queueWith("resources: {max: {memory: 7Ei}}, queues: [&b {name: b, resources: {guaranteed: {memory: 6Ei}}}, {<<: *b, name: c}]"), "add up to more than the max of root.a"},

	{queueWith("properties: {preemption.dely: 1s}"), `warning: did you mean "preemption.delay"`},
	{queueWith("properties: {preemption.delay: 30}"), "warning: duration with a unit"},
	{queueWith("properties: {application.sort.policy: Fair}"), `warning: did you mean "fair"`},
	{queueWith("properties: {weight: NaN}"), "warning: positive number"},
	{queueWith("properties: {priority.offset: 3000000000}"), "warning: 32 bits"},
	{queueWith("properties: {preemption.min.runtime: 0, priority.policy: Fence}"), ""},
	{queueWith("childtemplate: {resources: {max: {gpu: x}}}"), "warning: no effect on a leaf"},
	{queueWith("childtemplate: {resources: {max: {gpu: x}}}, parent: true"), "not a quantity"},

	{queueWith("limits: [{maxapplications: 1}]"), "needs users or groups"},
	{queueWith("limits: [{users: [a]}]"), "needs maxresources"},
	{queueWith("limits: [{users: [a], maxresources: {gpu: 0}}]"), "positive amount"},
	{queueWith("limits: [{users: ['a b'], maxapplications: 1}]"), "not a valid user"},
	{queueWith("limits: [{users: [a, a], maxapplications: 1}]"), "limited twice"},
	{queueWith("limits: [{users: ['*', a], maxapplications: 1}]"), "must be last"},
	{queueWith("limits: [{users: [a, '*'], groups: [a, '*'], maxapplications: 1}]"), ""},
	{queueWith("limits: [{groups: ['*'], maxapplications: 1}]"), "named group before it"},
	{queueWith("maxapplications: 1, limits: [{users: [a], maxapplications: 2}]"), "2 > 1"},
	{queueWith("resources: {max: {gpu: 1}}, limits: [{users: [a], maxresources: {gpu: 2}}]"), "gpu 2 > 1"},
	{queueWith("limits: [{users: ['*'], maxresources: {gpu: 1}}], queues: [{name: b, limits: [{users: [a], maxresources: {gpu: 2}}]}]"), "their limit on root.a"},
	{queueWith("limits: [{users: [a], maxresources: {gpu: 2}}, {users: ['*'], maxresources: {gpu: 1}}], queues: [{name: b, limits: [{users: [a], maxresources: {gpu: 2}}]}]"), ""},
	{queueWith("limits: [{groups: [g], maxapplications: 1}], queues: [{name: b, limits: [{groups: [g], maxresources: {gpu: 2}}]}]"), "needs maxapplications"},
	{queueWith("limits: [{users: [a], maxapplications: 1}], queues: [{name: root, limits: [{users: [a], maxapplications: 2}]}]"), "warning: 2 > 1"},

	{rulesWith("{name: fixed, value: Root.open, create: true}"), "warning: is a parent"},
	{rulesWith("{name: provide}"), `did you mean "provided"`},
	{rulesWith("{name: recovery}"), "cannot be listed"},
	{rulesWith("{name: test}"), "warning: places nothing"},
	{rulesWith("{name: user, parent: {name: tag}}"), "needs a value"},
	{rulesWith("{name: fixed, value: 'a b', create: true}"), "each level"},
	{rulesWith("{name: fixed, value: root.leaf, parent: {name: user}}"), "cannot have a parent"},
	{rulesWith("{name: fixed, value: laef}"), `did you mean "leaf"`},
	{rulesWith("{name: Fixed, value: laef}"), "warning: does not exist"},
	{rulesWith("{name: fixed, value: leaf.x, create: true}"), "below the leaf"},
	{rulesWith("{name: fixed, value: open}"), "is a parent"},
	{rulesWith("{name: fixed, value: x, create: true, parent: {name: fixed, value: open}}"), ""},
	{rulesWith("{name: user, parent: {name: fixed, value: leaf}}"), "needs parent: true"},
	{rulesWith("{name: user, create: true, parent: {name: fixed, value: implied}}"), ""},
	{rulesWith("{name: user, filter: {type: denny}}"), `did you mean "deny"`},
	{rulesWith("{name: user, filter: {type: Deny}}"), "warning: denies here"},
	{rulesWith("{name: user, filter: {users: ['*']}}"), "not a regular expression"},
	{rulesWith("{name: user, filter: {groups: ['a b']}}"), "neither a valid group name"},
	{rulesWith("{name: user, filter: {users: [a, 'b.*']}}"), "warning: is dropped"},

	{reservationsWith("{id: r2, refines: r1, queue: root.eng.b, resources: {gpu: 3}}, {id: r3, node: n2, queue: root.eng.c, resources: {gpu: 2}}"), ""},
	{reservationsWith("{id: r1, node: n2, queue: root, resources: {gpu: 1}}"), "used twice"},
	{reservationsWith("{node: n2, queue: root, resources: {gpu: 1}}"), "needs an id"},
	{reservationsWith("{id: r2, queue: root, resources: {gpu: 1}}"), "needs a node"},
	{reservationsWith("{id: r2, node: n2, queue: root, resources: {gpu: 0}}"), "positive amount"},
	{reservationsWith("{id: r2, node: n2, queue: eng, resources: {gpu: 1}}"), "full path"},
	{reservationsWith("{id: r2, node: n2, queue: root.egn, resources: {gpu: 1}}"), `did you mean "eng"`},
	{reservationsWith("{id: r2, node: n2, queue: root.eng.c, resources: {gpu: 3}}"), `max of "root.eng": gpu 9 > 8`},
	{reservationsWith("{id: r2, refines: r1, queue: root.eng.b, resources: {gpu: 4}}"), `max of "root.eng.b"`},
	{reservationsWith("{id: r2, refines: r2, queue: root.eng.b, resources: {gpu: 1}}"), "not an earlier"},
	{reservationsWith("{id: r2, refines: r1, queue: root.eng, resources: {gpu: 1}}"), "queue below"},
	{reservationsWith("{id: r2, refines: r1, node: n2, queue: root.eng.b, resources: {gpu: 1}}"), `on node "n1"`},
	{reservationsWith("{id: r2, refines: r1, queue: root.eng.b, resources: {vcore: 1}}"), "vcore 1 > 0"},
	{reservationsWith("&r {id: r2, refines: r1, queue: root.eng.c, resources: {gpu: 4}}, {<<: *r, id: r3}"), "gpu 8 > 6"},

	{nested(MaxDepth), ""},
	{nested(MaxDepth + 1), "limit of 64 levels"},
	{rulesWith("{name: user" + strings.Repeat(", parent: {name: user", MaxDepth) + strings.Repeat("}", MaxDepth+1)), "limit of 64 levels"},
	{"partitions: [{queues: &q [{name: a, queues: *q}]}]", "contains itself"},
	{"partitions: [&p {<<: *p}]", "contains itself"},
}

const nobody = "nobody may submit"

func checkVerdict(t *testing.T, text, want string) {
	t.Helper()
	// Most files here leave out ACLs, to be short.
	problems := slices.DeleteFunc(Check(text), func(p Problem) bool { return strings.HasPrefix(p.Message, nobody) && !strings.Contains(want, nobody) })
	want, warning := strings.CutPrefix(want, "warning: ")
	if want == "" && len(problems) == 0 || len(problems) == 1 && problems[0].Warning == warning && want != "" && strings.Contains(problems[0].String(), want) {
		return
	}
	t.Errorf("%.300s\ngot %.500s\nwant %q (warning: %v)", text, fmt.Sprint(problems), want, warning)
}

func TestVerdicts(t *testing.T) {
	for _, tc := range verdicts {
		checkVerdict(t, tc.text, tc.want)
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 80; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	checkVerdict(t, bomb, "aliases expand")
	checkVerdict(t, "a: &a "+strings.Repeat("x", 1<<20)+"\nb: ["+strings.Repeat("*a,", 100)+"]", "aliases expand")
	checkVerdict(t, strings.Repeat("#", MaxBytes+1), "16 MiB")
	checkVerdict(t, queueWith("resources: {max: {"+repeat(4093, "r%d: 1,")+"}}"), "")
	checkVerdict(t, queueWith("resources: {max: {"+repeat(4094, "r%d: 1,")+"}}"), "4096 resource names")
	checkVerdict(t, rootWith("queues: ["+repeat(MaxQueues, "{name: q%d},")+"]"), "100000 queues")
}

func TestFloodOfWarningsHidesNoError(t *testing.T) {
	problems := Check(queueWith("properties: {" + repeat(1500, "p%d: x,") + "}, limits: [{users: [a]}]"))
	if len(problems) != maxListed+2 || problems[maxListed].Warning || problems[maxListed+1].Message != "500 more warnings are not listed" {
		t.Errorf("got %d problems, ending in %v", len(problems), problems[len(problems)-2:])
	}
}

func TestEveryProblemIsPlaced(t *testing.T) {
	got := Check(`partitions:
  - name: gpu
    queues:
      - name: Eng
        resources:
          guaramteed: {vcore: 1}
          max:
            vcore: 1
            memory: 1GB
        queues:
          - name: batch
            properties:
              weight: 2
              priority.ofset: 1
            limits:
              - maxapplications: 1
                users:
                  - ann
                  - 9lives
`)
	for i := range got {
		got[i].Message = ""
	}
	want := []Problem{
		{Line: 6, Partition: "gpu", Queue: "root.eng", Suggestion: "guaranteed"},
		{Line: 9, Partition: "gpu", Queue: "root.eng"},
		{Line: 14, Partition: "gpu", Queue: "root.eng.batch", Warning: true, Suggestion: "priority.offset"},
		{Line: 19, Partition: "gpu", Queue: "root.eng.batch"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzParse(f *testing.F) {
	for _, tc := range verdicts {
		f.Add(tc.text)
	}
	f.Add(queueWith(`"\e[0m": 1, resources: {max: {"\n": x}}, queues: [{name: "\r"}]`))
	f.Fuzz(func(t *testing.T, text string) {
		valid := true
		for _, p := range Check(text) {
			valid = valid && p.Warning
			if strings.ContainsFunc(p.String(), unicode.IsControl) {
				t.Errorf("control character in %q", p)
			}
		}
		if _, err := Parse(text); valid != (err == nil) {
			t.Errorf("Check says valid is %v, but Parse says %v", valid, err)
		}
		if sources, err := Read(strings.NewReader(text)); err == nil && len(sources) == 0 || err != nil && valid {
			t.Errorf("Read gives %v, %v", sources, err)
		}
	})
}

func FuzzRead(f *testing.F) {
	const wrapped = "  queues.yaml: |\n    partitions: [{queues: [{name: root, submitacl: '*'}]}]\n"
	f.Add("kind: ConfigMap\ndata:\n" + wrapped + "---\nkind: Secret\n")
	f.Add("kind: List\nitems: [&a {kind: ConfigMap, data: {service.policyGroup: x, x.yaml: 'partitons: []'}}, *a]\n")
	f.Add("kind: ConfigMap\nbinaryData: {queues.yaml.gz: H4sIAAAAAAAAAwMAAAAAAAAAAAA=}\n")
	f.Add("yunikornDefaults:\n" + wrapped)
	f.Fuzz(func(t *testing.T, text string) {
		sources, err := Read(strings.NewReader(text))
		if (err == nil) == (len(sources) == 0) {
			t.Errorf("Read gives %v, %v", sources, err)
		}
		for _, source := range sources {
			for _, p := range source.Check() {
				if p.Line < 0 || strings.ContainsFunc(p.String(), unicode.IsControl) {
					t.Errorf("got the problem %q", p)
				}
			}
		}
	})
}
