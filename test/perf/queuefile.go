package perf

import (
	"fmt"
	"strconv"

	"gopkg.in/yaml.v3"
)

// queue is as much of a queue file as the workloads use.
type queue struct {
	Name       string            `yaml:"name"`
	SubmitACL  string            `yaml:"submitacl,omitempty"`
	Properties map[string]string `yaml:"properties,omitempty"`
	Resources  queueResources    `yaml:"resources,omitempty"`
	Limits     []limit           `yaml:"limits,omitempty"`
	Queues     []queue           `yaml:"queues,omitempty"`
}

type queueResources struct {
	Guaranteed quantities `yaml:"guaranteed,omitempty"`
	Max        quantities `yaml:"max,omitempty"`
}

type limit struct {
	Users        []string   `yaml:"users,omitempty"`
	Groups       []string   `yaml:"groups,omitempty"`
	MaxApps      int        `yaml:"maxapplications,omitempty"`
	MaxResources quantities `yaml:"maxresources,omitempty"`
}

// MarshalYAML writes the amounts in the queue file's units.
func (q quantities) MarshalYAML() (any, error) {
	text := map[string]string{}
	for name, value := range q {
		text[name] = strconv.FormatInt(value, 10)
		if name == "vcore" {
			text[name] += "m"
		}
	}
	return text, nil
}

func (q quantities) times(count int) quantities {
	product := quantities{}
	for name, value := range q {
		product[name] = value * int64(count)
	}
	return product
}

// leaves returns count copies of like, named as leafPath expects.
func leaves(count int, like queue) []queue {
	queues := make([]queue, count)
	for i := range queues {
		queues[i] = like
		queues[i].Name = fmt.Sprintf("q%d", i)
	}
	return queues
}

func leafPath(i int) string { return fmt.Sprintf("root.q%d", i) }

func userName(i int) string { return fmt.Sprintf("user%d", i) }

func fairQueue() queue {
	return queue{Properties: map[string]string{"application.sort.policy": "fair"}}
}

// queueFile returns the text for one partition in which anyone may submit.
func (s *shim) queueFile(root queue) string {
	root.Name, root.SubmitACL = "root", "*"
	type partitionEntry struct {
		Name   string  `yaml:"name"`
		Queues []queue `yaml:"queues"`
	}
	text, err := yaml.Marshal(map[string][]partitionEntry{"partitions": {{partition, []queue{root}}}})
	s.check(err)
	return string(text)
}
