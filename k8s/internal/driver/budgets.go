package driver

import (
	"cmp"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

const maxCovered = 4096

type budget struct {
	msg.DisruptionBudget
	selector   labels.Selector
	generation int64
}

// budgets are the PodDisruptionBudgets. Pods are matched with them only when they might be preempted.
type budgets struct {
	byNamespace map[string]map[string]*budget
	// covering remembers answers until a selector changes.
	covering map[*workload.Meta][]*msg.DisruptionBudget
}

func (s *budgets) update(old, now *policyv1.PodDisruptionBudget) {
	object := cmp.Or(now, old)
	named := s.byNamespace[object.Namespace]
	if now == nil {
		if delete(named, old.Name); len(named) == 0 {
			delete(s.byNamespace, old.Namespace)
		}
		clear(s.covering)
		return
	}
	if named == nil {
		named = map[string]*budget{}
		s.byNamespace[now.Namespace] = named
	}
	b := named[now.Name]
	if b == nil || b.generation != now.Generation || old == nil || old.UID != now.UID {
		selector, err := metav1.LabelSelectorAsSelector(now.Spec.Selector)
		if err != nil {
			selector = labels.Nothing()
		}
		b = &budget{msg.DisruptionBudget{Name: now.Namespace + "/" + now.Name}, selector, now.Generation}
		named[now.Name] = b
		clear(s.covering)
	}
	b.Allowed = int(now.Status.DisruptionsAllowed)
}

func (s *budgets) of(pod *workload.Pod) []*msg.DisruptionBudget {
	named := s.byNamespace[pod.Namespace]
	covering, known := s.covering[pod.Meta]
	if known || len(named) == 0 {
		return covering
	}
	for _, b := range named {
		if b.selector.Matches(labels.Set(pod.Labels)) {
			covering = append(covering, &b.DisruptionBudget)
		}
	}
	if len(s.covering) >= maxCovered {
		clear(s.covering)
	}
	s.covering[pod.Meta] = covering
	return covering
}
