package openapi_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/internal/serve/openapi"
	"github.com/allot-scheduler/allot/internal/testing/testcluster"
	"github.com/allot-scheduler/allot/internal/view"
	"github.com/allot-scheduler/allot/pkg/core"
)

// document is the part of OpenAPI that the file uses.
type document struct {
	Paths      map[string]map[string]operation
	Components struct {
		Schemas    map[string]*schema
		Parameters map[string]parameter
		Responses  map[string]body
	}
}

type operation struct {
	Parameters  []parameter
	RequestBody body
	Responses   map[string]body
}

type parameter struct {
	Ref      string `json:"$ref"`
	Name     string
	Required bool
	Schema   schema
}

type body struct {
	Ref     string `json:"$ref"`
	Content map[string]struct{ Schema *schema }
}

type schema struct {
	Ref                  string `json:"$ref"`
	Type, Format         string
	Enum, Required       []string
	Properties           map[string]*schema
	AdditionalProperties json.RawMessage
	Items                *schema
	AnyOf                []*schema
}

func target(ref string) string { return ref[strings.LastIndexByte(ref, '/')+1:] }

// faults is stricter than a client need be: a key that the schema lacks is one.
func (d *document) faults(s *schema, value any, at string) (found []string) {
	if s.Ref != "" {
		return d.faults(d.Components.Schemas[target(s.Ref)], value, at)
	}
	for _, option := range s.AnyOf {
		if found = append(found, d.faults(option, value, at)...); len(d.faults(option, value, at)) == 0 {
			return nil
		}
	}
	var fits bool
	switch v := value.(type) {
	case nil:
		fits = s.Type == "null"
	case bool:
		fits = s.Type == "boolean"
	case json.Number:
		fits = s.Type == "number" || s.Type == "integer" && !strings.ContainsAny(v.String(), ".eE")
	case string:
		_, err := time.Parse(time.RFC3339, v)
		fits = s.Type == "string" && (s.Format != "date-time" || err == nil)
	case []any:
		for i := 0; s.Items != nil && i < len(v); i++ {
			found = append(found, d.faults(s.Items, v[i], at+"[]")...)
		}
		fits = s.Type == "array"
	case map[string]any:
		found, fits = append(found, d.objectFaults(s, v, at)...), s.Type == "object"
	}
	if !fits {
		found = append(found, fmt.Sprintf("%s is %v, which is no %s", at, value, s.Type))
	}
	return found
}

func (d *document) objectFaults(s *schema, object map[string]any, at string) (found []string) {
	for _, key := range s.Required {
		if _, there := object[key]; !there {
			found = append(found, at+" lacks "+key)
		}
	}
	var others schema
	isMap := json.Unmarshal(s.AdditionalProperties, &others) == nil
	for key, value := range object {
		switch {
		case s.Properties[key] != nil:
			found = append(found, d.faults(s.Properties[key], value, at+"."+key)...)
		case isMap:
			found = append(found, d.faults(&others, value, at+"."+key)...)
		case s.Properties != nil:
			found = append(found, at+" has "+key+", which the description lacks")
		}
	}
	return found
}

// caller sends requests to a core, and holds them and their replies against its description.
type caller struct {
	*testing.T
	document
	server    string
	succeeded map[string]bool // by path
}

func newCaller(t *testing.T, c *core.Core) *caller {
	a := &caller{T: t, server: "http://" + c.HTTPAddr(), succeeded: map[string]bool{}}
	_, _, served := a.send(http.MethodGet, openapi.Path, "")
	if err := json.Unmarshal([]byte(served), &a.document); err != nil {
		t.Fatal(err)
	}
	return a
}

func (a *caller) send(method, address, body string) (status int, mediaType, reply string) {
	request, err := http.NewRequestWithContext(a.Context(), method, a.server+address, strings.NewReader(body))
	if err != nil {
		a.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer secret")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		a.Fatal(err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		a.Fatal(err)
	}
	mediaType, _, _ = strings.Cut(response.Header.Get("Content-Type"), ";")
	return response.StatusCode, mediaType, string(content)
}

func (a *caller) parameters(op operation) map[string]parameter {
	byName := map[string]parameter{}
	for _, p := range op.Parameters {
		if p.Ref != "" {
			p = a.Components.Parameters[target(p.Ref)]
		}
		byName[p.Name] = p
	}
	return byName
}

func (a *caller) check(what string, described body, mediaType, text string) {
	a.Helper()
	if described.Ref != "" {
		described = a.Components.Responses[target(described.Ref)]
	}
	content, known := described.Content[mediaType]
	if !known && text != "" {
		a.Errorf("%s: the description has no %s: %s", what, mediaType, text)
	} else if mediaType == "application/json" {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		var value any
		if err := decoder.Decode(&value); err != nil {
			a.Fatalf("%s: %v", what, err)
		}
		for _, fault := range slices.Compact(a.faults(content.Schema, value, "")) {
			a.Errorf("%s: %s", what, fault)
		}
	}
}

// call is a POST if it has a body.
func (a *caller) call(want int, address, body string) (reply string) {
	a.Helper()
	path, rawQuery, _ := strings.Cut(address, "?")
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	op, described := a.Paths[path][strings.ToLower(method)]
	if !described {
		a.Fatalf("the description lacks %s %s", method, path)
	}
	query, _ := url.ParseQuery(rawQuery)
	for name := range query {
		if _, known := a.parameters(op)[name]; !known {
			a.Errorf("%s: the description lacks the parameter %s", path, name)
		}
	}
	if strings.HasPrefix(body, "{") {
		a.check("the request to "+path, op.RequestBody, "application/json", body)
	}
	status, mediaType, reply := a.send(method, view.Prefix+address, body)
	if status != want {
		a.Errorf("%s: status %d, want %d: %s", address, status, want, reply)
	}
	response, listed := op.Responses[strconv.Itoa(status)]
	if a.succeeded[path] = a.succeeded[path] || listed; !listed {
		response = op.Responses["default"]
	}
	a.check(address, response, mediaType, reply)
	return reply
}

const queues = `partitions:
- name: default
  queues:
  - name: root
    submitacl: "*"
    properties: {queue.sort.policy: usage}
    queues:
    - name: research
      resources: {guaranteed: {vcore: 2}, max: {vcore: 4}}
      budget: {period: month, hours: {vcore: 100}}
    - name: batch
      limits: [{limit: each, users: [bob], maxresources: {vcore: 2}, budget: {period: day, hours: {vcore: 5}}}, {limit: all, groups: [lab], maxapplications: 9}]
`

// fill gives a core something for nearly every key: work that runs, waits in several ways
// and was rejected, a gang, a booking, reservations and suspensions.
func fill(a *caller, c *core.Core) {
	m := testcluster.Register(a, c, "rm", queues)
	m.AddNode("node-1", 16)
	m.AddNode("node-2", 4)
	for _, job := range []testcluster.Job{
		{ID: "train", Queue: "root.research", User: "ann", Asks: 5, Cores: 1},
		{ID: "report", Queue: "root.batch", User: "bob", Asks: 3, Cores: 1},
		{ID: "wide", Queue: "root.batch", User: "eve", Asks: 1, Cores: 16},
		{ID: "narrow", Queue: "root.batch", User: "eve", Asks: 1, Cores: 1},
		{ID: testcluster.Picky, Queue: "root.batch", User: "eve", Asks: 1, Cores: 1},
		{ID: "stray", Queue: "root.nowhere", User: "eve"},
	} {
		m.Submit(job)
	}
	one := &si.Resource{Resources: map[string]*si.Quantity{"vcore": {Value: 1000}}}
	if c.UpdateApplication(&si.ApplicationRequest{RmID: "rm", New: []*si.AddApplicationRequest{
		{ApplicationID: "gang", QueueName: "root.batch", Ugi: &si.UserGroupInformation{User: "gil"}, PlaceholderAsk: one},
	}}) != nil || c.UpdateAllocation(&si.AllocationRequest{RmID: "rm", Allocations: []*si.Allocation{{
		ApplicationID: "gang", AllocationKey: "seat", TaskGroupName: "workers", Placeholder: true, ResourcePerAlloc: one,
		AllocationTags: map[string]string{"kubernetes.io/meta/namespace": "lab", "kubernetes.io/meta/podName": "seat"},
	}}}) != nil {
		a.Fatal("the gang was refused")
	}
	a.call(204, "/reserve", `{"id":"later","nodes":["node-1","node-2"],"from":"2130-01-01T00:00:00Z","until":"2130-01-02T00:00:00Z"}`)
	a.call(204, "/reserve", `{"id":"kept","node":"node-1","queue":"root","resources":{"memory":2},"labels":{"a":"b"}}`)
	a.call(204, "/unreserve", `{"id":"kept","resources":{"memory":1}}`)
	a.call(204, "/suspend", `{"application":"report"}`)
	a.call(204, "/resume", `{"queue":"root.batch"}`)
	testcluster.Eventually(a, func() error { // usage counts whole seconds, and so does the overview's history
		for address, part := range map[string]string{"/usage/history": `"seconds"`, "/overview": `"history":[{`} {
			if reply := a.call(200, address, ""); !strings.Contains(reply, part) {
				return fmt.Errorf("%s has no %s: %s", address, part, reply)
			}
		}
		return nil
	})
}

func TestRealRepliesAreAsDescribed(t *testing.T) {
	c := testcluster.Start(t, core.Options{Token: "secret", StateDir: t.TempDir()})
	a := newCaller(t, c)
	a.call(200, "/overview", "") // with no resource manager
	a.call(200, "/status", "")
	a.call(404, "/queues", "")
	fill(a, c)

	// Every route that reads is called plainly, and then with each value that a parameter may have.
	needed := map[string]string{
		"/application": "application=gang", "/node": "node=node-1", "/node-groups": "by=zone", "/allocations": "node=node-1", "/why": "application=train",
	}
	for _, path := range slices.Sorted(maps.Keys(a.Paths)) {
		op, reads := a.Paths[path]["get"]
		if !reads {
			continue
		}
		plain := path + "?" + needed[path]
		a.call(200, plain, "")
		for name, p := range a.parameters(op) {
			if p.Required {
				a.call(400, path, "")
			}
			values := p.Schema.Enum
			if p.Schema.Type == "boolean" {
				values = []string{"true"}
			}
			for _, value := range values {
				a.call(200, plain+"&"+name+"="+value, "")
			}
			if values != nil {
				a.call(400, plain+"&"+name+"=nonsense", "")
			}
		}
	}
	for _, id := range []string{"train", "report", "wide", testcluster.Picky, "stray"} {
		a.call(200, "/why?application="+id, "")
		a.call(200, "/application?application="+id, "")
	}
	a.call(200, "/why?pod=lab/seat", "")
	a.call(200, "/applications?state=all", "")
	a.call(200, "/plan", strings.NewReplacer("max: {vcore: 4}", "max: {vcore: 3}", "{vcore: 2}, budget", "{vcore: 1}, budget").Replace(queues)+"    - name: fresh\n")
	a.call(200, "/plan", strings.Replace(queues, "max: {vcore: 4}", "max: {vcore: 8}", 1))
	a.call(400, "/plan", "partitions: 7")
	a.call(409, "/forget", `{"rm":"rm"}`)

	for path := range a.Paths {
		if !a.succeeded[path] && path != "/forget" { // that needs a shim which has left
			t.Errorf("no reply of %s was checked", path)
		}
	}
}

func TestAReplyThatDiffersIsNoticed(t *testing.T) {
	a := newCaller(t, testcluster.Start(t, core.Options{}))
	for want, reply := range map[string]map[string]any{
		" has extra, which the description lacks": {"ok": true, "problems": []any{}, "extra": true},
		" lacks ok":                               {"problems": []any{}},
		".problems is <nil>, which is no array":   {"ok": true, "problems": nil},
		".problems[] is true, which is no string": {"ok": true, "problems": []any{true}},
	} {
		if got := a.faults(a.Components.Schemas["Probe"], reply, ""); !slices.Equal(got, []string{want}) {
			t.Errorf("%v gave %q, want %q", reply, got, want)
		}
	}
}
