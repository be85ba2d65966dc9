package plugins

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

// maxJournal bounds the changes that a shared state can catch up on.
const maxJournal = 4096

// view is the cluster as plugins read it. Until it is built it has only nodes.
type view struct {
	nodes map[string]*v1.Node
	// infos is nil until the view is built. It also has the absent nodes that pods name.
	infos map[string]*framework.NodeInfo
	list  []fwk.NodeInfo // of the nodes that exist; nil if it is out of date

	residents map[residentKey]*resident
	made      int
	// claimUsers counts pods by namespace/claim.
	claimUsers map[string]int

	// journal has the latest changes. The first is number forgotten.
	journal   []change
	forgotten int
}

// resident stands for all placed pods that no plugin can tell apart.
type resident struct {
	*framework.PodInfo
	count int
}

type residentKey struct {
	meta        *workload.Meta
	spec        *workload.Spec
	uid         types.UID // only of a pod with claims of its own
	terminating bool
}

type change struct {
	pod   *framework.PodInfo
	node  *framework.NodeInfo
	added bool
}

func newView() *view {
	return &view{nodes: map[string]*v1.Node{}, residents: map[residentKey]*resident{}, claimUsers: map[string]int{}}
}

func keyOf(pod *workload.Pod) residentKey {
	key := residentKey{meta: pod.Meta, spec: pod.Spec, terminating: pod.Terminating}
	if pod.OwnClaims {
		key.uid = pod.UID
	}
	return key
}

// LooksAlike reports whether no plugin can tell two records of a pod apart.
func LooksAlike(a, b *workload.Pod) bool { return keyOf(a) == keyOf(b) }

func (v *view) infoOf(node string) *framework.NodeInfo {
	if v.infos[node] == nil {
		v.infos[node] = framework.NewNodeInfo()
	}
	return v.infos[node]
}

func (v *view) setNode(name string, node *v1.Node) {
	if v.nodes[name] = node; node == nil {
		delete(v.nodes, name)
	}
	if v.list = nil; v.infos == nil {
		return
	}
	if info := v.infoOf(name); node != nil {
		info.SetNode(node)
	} else if info.RemoveNode(); len(info.Pods) == 0 {
		delete(v.infos, name)
	}
}

func (v *view) add(pod *workload.Pod, node string) {
	key := keyOf(pod)
	r := v.residents[key]
	if r == nil {
		object := pod.Object()
		if v.made++; key.uid == "" {
			object.UID = types.UID(strconv.Itoa(v.made)) // by which a node finds one to remove
		}
		if pod.Terminating {
			object.DeletionTimestamp = &metav1.Time{}
		}
		r = &resident{}
		r.PodInfo, _ = framework.NewPodInfo(object) // a term that cannot be parsed is left out, as in kube-scheduler
		v.residents[key] = r
	}
	r.count++
	info := v.infoOf(node)
	info.AddPodInfo(r.PodInfo)
	v.note(change{r.PodInfo, info, true}, 1)
}

func (v *view) remove(pod *workload.Pod, node string) {
	key, info := keyOf(pod), v.infos[node]
	r := v.residents[key]
	if r.count--; r.count == 0 {
		delete(v.residents, key)
	}
	_ = info.RemovePod(klog.Background(), r.Pod) // it was added
	if v.note(change{r.PodInfo, info, false}, -1); len(info.Pods) == 0 && info.Node() == nil {
		delete(v.infos, node)
	}
}

func (v *view) note(c change, users int) {
	for _, volume := range c.pod.Pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			key := framework.GetNamespacedName(c.pod.Pod.Namespace, volume.PersistentVolumeClaim.ClaimName)
			if v.claimUsers[key] += users; v.claimUsers[key] == 0 {
				delete(v.claimUsers, key)
			}
		}
	}
	if len(v.journal) == maxJournal {
		v.journal, v.forgotten = slices.Delete(v.journal, 0, maxJournal/2), v.forgotten+maxJournal/2
	}
	if c.node.Node() != nil {
		v.journal = append(v.journal, c)
	}
}

func (v *view) all() []fwk.NodeInfo {
	if v.list == nil {
		for name := range maps.Keys(v.nodes) {
			v.list = append(v.list, v.infos[name])
		}
	}
	return v.list
}

func (v *view) having(pods func(fwk.NodeInfo) []fwk.PodInfo) (nodes []fwk.NodeInfo) {
	for _, info := range v.all() {
		if len(pods(info)) > 0 {
			nodes = append(nodes, info)
		}
	}
	return nodes
}

func (v *view) NodeInfos() framework.NodeInfoLister       { return v }
func (v *view) StorageInfos() framework.StorageInfoLister { return v }
func (v *view) IsPVCUsedByPods(key string) bool           { return v.claimUsers[key] > 0 }
func (v *view) List() ([]fwk.NodeInfo, error)             { return v.all(), nil }

func (v *view) HavePodsWithAffinityList() ([]fwk.NodeInfo, error) {
	return v.having(fwk.NodeInfo.GetPodsWithAffinity), nil
}

func (v *view) HavePodsWithRequiredAntiAffinityList() ([]fwk.NodeInfo, error) {
	return v.having(fwk.NodeInfo.GetPodsWithRequiredAntiAffinity), nil
}

func (v *view) Get(name string) (fwk.NodeInfo, error) {
	if v.nodes[name] == nil {
		return nil, fmt.Errorf("there is no node %q", name)
	}
	return v.infos[name], nil
}

// SetNode adds or replaces a node or, if it is nil, removes it.
func (j *Judge) SetNode(name string, node *v1.Node) {
	j.view.setNode(name, node)
	j.Forget()
}

// Forget drops all that was worked out for waiting pods. Call it when a namespace's labels change.
func (j *Judge) Forget() {
	clear(j.shared)
	j.ForgetClaims()
}

// Add counts a pod as running on a node. The host's Placed must yield it from now on.
func (j *Judge) Add(pod *workload.Pod, node string) {
	if j.repels.count(pod, 1) {
		clear(j.shared)
	}
	if j.view.infos != nil {
		j.view.add(pod, node)
	}
	if pod.Volumes {
		j.ForgetClaims()
	}
}

// Remove undoes Add, for a record that LooksAlike.
func (j *Judge) Remove(pod *workload.Pod, node string) {
	j.repels.count(pod, -1)
	if j.view.infos != nil {
		j.view.remove(pod, node)
	}
	if pod.Volumes {
		j.ForgetClaims()
	}
}

// Build makes the view from what the host has placed, unless that is done. The methods that
// need it call it. A host must too, before it has the Judge see other pods than it has.
func (j *Judge) Build() {
	v := j.view
	if v.infos != nil {
		return
	}
	v.infos = map[string]*framework.NodeInfo{}
	for name, node := range v.nodes {
		v.setNode(name, node)
	}
	for pod, node := range j.host.Placed() {
		v.add(pod, node)
	}
}
