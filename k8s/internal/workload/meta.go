package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/allot-scheduler/allot/internal/msg"
)

const (
	yunikorn = "yunikorn.apache.org/"
	kueue    = "kueue.x-k8s.io/"

	// RuntimeKey is the label or annotation of a pod's longest run time, and the engine's tag.
	RuntimeKey = "allot-scheduler/runtime"
	// AllowPreemptionKey is an annotation of pods and of priority classes.
	AllowPreemptionKey = yunikorn + "allow-preemption"

	appKey         = yunikorn + "app-id"
	queueKey       = yunikorn + "queue"
	userKey        = yunikorn + "user.info"
	placeholderKey = "internal." + yunikorn + "placeholder"
	// uniqueSuffix is how an admission controller asks for an application for each pod.
	uniqueSuffix = "-uniqueautogen"
)

// Meta is what a pod's namespace, labels, annotations and owner say.
type Meta struct {
	Namespace string
	Labels    map[string]string
	// Tags are those of its ask, but for its name and run time.
	Tags []msg.Tag
	// Ours says that the pod names this scheduler. The rest is set only if it does.
	Ours bool

	// Fault says which label or annotation is malformed, and how.
	Fault       string
	Queue, User string
	Groups      []string
	// Runtime is a valid duration, or empty.
	Runtime string
	// AllowPreemption is the annotation's value.
	AllowPreemption string
	// Placeholder pods stand for a gang's members. Apache's shim binds them; this scheduler never does.
	Placeholder bool
	Membership

	app string
	// owner is the kind of the owner that matters here: DaemonSet, Node, or none.
	owner       string
	annotations map[string]string
}

// equal compares what the rest is parsed from.
func (m *Meta) equal(other *Meta) bool {
	return m.Namespace == other.Namespace && m.Ours == other.Ours && m.owner == other.owner &&
		maps.Equal(m.Labels, other.Labels) && maps.Equal(m.annotations, other.annotations)
}

// IsStatic reports whether a kubelet runs the pod by itself.
func (m *Meta) IsStatic() bool { return m.owner == "Node" }

// AppID returns the ID of the pod's application. shared says that no one chose it: it is the
// one that all unlabelled pods of the namespace get. With unique, they get one each instead.
func (p *Pod) AppID(unique bool) (id string, shared bool) {
	common := fmt.Sprintf("%.63s", "yunikorn-"+p.Namespace+"-autogen")
	prefix, isUnique := strings.CutSuffix(p.app, uniqueSuffix)
	switch generated := p.app == "" || p.app == common || isUnique; {
	case generated && p.Group != Group{}:
		return p.Namespace + "-" + p.Group.Name, false
	case isUnique:
		return prefix + "-" + string(p.UID), false
	case p.app == "" && unique:
		return fmt.Sprintf("%.26s-%s", p.Namespace, p.UID), false
	case generated:
		return common, true
	}
	return p.app, false
}

// metaTable finds a Meta by a hash that does not depend on the order of maps.
type metaTable struct {
	seed    maphash.Seed
	byHash  map[uint64]*Meta
	noGangs bool
	// taskGroups are shared by their text, since members often differ in a label.
	taskGroups map[[2]string]*TaskGroups
	scratch    map[string]string
}

func newMetaTable(noGangs bool) metaTable {
	return metaTable{
		seed: maphash.MakeSeed(), byHash: map[uint64]*Meta{}, noGangs: noGangs,
		taskGroups: map[[2]string]*TaskGroups{}, scratch: map[string]string{},
	}
}

func isRead(annotation string) bool {
	domain, _, _ := strings.Cut(annotation, "/")
	switch domain + "/" {
	case yunikorn:
		return annotation != yunikorn+"scheduled-at"
	case "allot-scheduler/":
		return annotation != OpenSeatsAnnotation && annotation != SeatAnnotation
	}
	return strings.HasPrefix(annotation, kueue) || annotation == placeholderKey || annotation == volcanoGroupKey || annotation == volcanoTaskKey
}

func (t *metaTable) share(pod *v1.Pod) *Meta {
	ours, owner := pod.Spec.SchedulerName == SchedulerName, ""
	for _, reference := range pod.OwnerReferences {
		if reference.Kind == "DaemonSet" || reference.Kind == "Node" {
			owner = reference.Kind
		}
	}
	annotations := t.scratch
	clear(annotations)
	for key, value := range pod.Annotations {
		if ours && isRead(key) {
			annotations[key] = value
		}
	}
	hash := maphash.Comparable(t.seed, [2]string{pod.Namespace, owner})
	for _, pairs := range [...]map[string]string{pod.Labels, annotations} {
		for key, value := range pairs {
			hash += maphash.Comparable(t.seed, [2]string{key, value})
		}
	}
	if m := t.byHash[hash]; m != nil && m.equal(&Meta{Namespace: pod.Namespace, Labels: pod.Labels, Ours: ours, owner: owner, annotations: annotations}) {
		return m
	}
	if len(t.byHash) >= maxShared {
		clear(t.byHash)
		clear(t.taskGroups)
	}
	m := &Meta{Namespace: pod.Namespace, Labels: pod.Labels, Ours: ours, owner: owner}
	if len(annotations) > 0 {
		m.annotations = maps.Clone(annotations)
	}
	m.Tags = append(make([]msg.Tag, 0, 1+len(m.Labels)), msg.Tag{Key: "kubernetes.io/meta/namespace", Value: m.Namespace})
	for _, key := range slices.Sorted(maps.Keys(m.Labels)) {
		if key != RuntimeKey {
			m.Tags = append(m.Tags, msg.Tag{Key: "kubernetes.io/label/" + key, Value: m.Labels[key]})
		}
	}
	if ours {
		if err := t.parse(m); err != nil {
			m.Fault = strings.ReplaceAll(err.Error(), "\n", "; ")
		}
	}
	t.byHash[hash] = m
	return m
}

func (t *metaTable) parse(m *Meta) error {
	labels, annotations := m.Labels, m.annotations
	m.app = cmp.Or(labels[appKey], annotations[appKey], labels["applicationId"], labels["spark-app-selector"])
	m.Queue = cmp.Or(labels[queueKey], annotations[queueKey], labels["queue"])
	m.AllowPreemption = annotations[AllowPreemptionKey]
	m.Placeholder = annotations[placeholderKey] == "true" || annotations[yunikorn+"placeholder"] == "true"
	var runtimeErr, gangErr error
	m.Runtime, runtimeErr = runtimeOf(labels, annotations)
	if !t.noGangs {
		gangErr = t.parseMembership(m)
	}
	return errors.Join(m.parseUser(), runtimeErr, m.parseTopology(), gangErr)
}

func (m *Meta) parseUser() error {
	m.User = cmp.Or(m.Labels[yunikorn+"username"], "nobody")
	text := m.annotations[userKey]
	if text == "" {
		return nil
	}
	var info struct {
		User   string
		Groups []string
	}
	if err := json.Unmarshal([]byte(text), &info); err != nil {
		return malformed(userKey, err)
	}
	m.User, m.Groups = cmp.Or(info.User, "nobody"), info.Groups
	return nil
}

func runtimeOf(labels, annotations map[string]string) (string, error) {
	text := strings.TrimSpace(cmp.Or(annotations[RuntimeKey], labels[RuntimeKey]))
	if runtime, err := time.ParseDuration(text); text != "" && (err != nil || runtime <= 0) {
		return "", fmt.Errorf("%s is %.64q, not a positive duration with a unit such as 90m or 48h", RuntimeKey, text)
	}
	return text, nil
}

func (m *Meta) parseTopology() error {
	for _, names := range [...][2]string{{msg.TopologyRequired, kueue + "podset-required-topology"}, {msg.TopologyPreferred, kueue + "podset-preferred-topology"}} {
		key := names[0]
		if _, written := m.annotations[key]; !written {
			key = names[1]
		}
		label, written := m.annotations[key]
		if label = strings.TrimSpace(label); !written {
			continue
		}
		if len(validation.IsQualifiedName(label)) > 0 {
			return malformed(key, fmt.Errorf("%.64q is not the key of a node label", label))
		}
		m.Tags = append(m.Tags, msg.Tag{Key: names[0], Value: label})
	}
	return nil
}

func malformed(annotation string, cause error) error {
	return fmt.Errorf("annotation %s is malformed: %w", annotation, cause)
}
