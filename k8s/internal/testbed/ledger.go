package testbed

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Get decodes the reply of a scheduler's REST route.
func Get[T any](addr, path string, reply *T) error {
	response, err := (&http.Client{Timeout: 10 * time.Second}).Get("http://" + addr + path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}

// Partition is the prefix of the REST routes of the shim's partition.
const Partition = "/ws/v1/partition/default"

// Amounts is a resource object of the REST API.
type Amounts map[string]int64

// ledger maps "account: resource" to an amount other than zero.
type ledger map[string]int64

func (l ledger) book(account string, amounts Amounts) {
	for name, amount := range amounts {
		if amount != 0 {
			l[account+": "+name] += amount
		}
	}
}

// CheckLedgers returns an error unless the books of the core at addr equal those worked
// out from the API server: every pod on its node, every node's free room, every queue's
// allocated and pending sums and every user's usage. A pod's label must name its queue.
//
// Only the core knows where the native scheduler has placed a gang's absent members. That is
// taken from it, and the rest must agree.
func (c *Cluster) CheckLedgers(ctx context.Context, addr string) error {
	got, seats, gotErr := coreLedger(addr)
	want, wantErr := c.clusterLedger(ctx, seats)
	if err := errors.Join(wantErr, gotErr); err != nil {
		return err
	}
	if diff := gocmp.Diff(want, got); diff != "" {
		return fmt.Errorf("ledgers differ (-API server +core):\n%s", diff)
	}
	return nil
}

func (c *Cluster) clusterLedger(ctx context.Context, seats []seat) (ledger, error) {
	nodes, nodesErr := c.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	pods, podsErr := c.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err := errors.Join(nodesErr, podsErr); err != nil {
		return nil, err
	}
	if Scheduler == Native {
		pods.Items = withSeats(pods.Items, seats)
	}
	users := map[string]string{} // by application, since placeholders name no user
	// The shim keeps a gang's pods from the core until all its placeholders have nodes.
	reserving := map[string]bool{}
	for _, pod := range pods.Items {
		if IsPlaceholder(&pod) && pod.Spec.NodeName == "" {
			reserving[application(&pod)] = true
		}
		var info struct{ User string }
		if json.Unmarshal([]byte(pod.Annotations[UserAnnotation]), &info) == nil {
			users[application(&pod)] = info.User
		}
	}
	books, free := ledger{}, map[string]Amounts{}
	for _, node := range nodes.Items {
		free[node.Name] = amounts(node.Status.Allocatable)
	}
	for _, pod := range pods.Items {
		node, ours := pod.Spec.NodeName, pod.Spec.SchedulerName == "yunikorn"
		keptBack := node == "" && !IsPlaceholder(&pod) && reserving[application(&pod)]
		if Ended(&pod) || keptBack || node != "" && free[node] == nil {
			continue
		}
		request := amounts(pod.Spec.Containers[0].Resources.Requests)
		request["pods"] = 1
		column := "pending"
		if node != "" {
			column = "allocated"
			books.book(podAccount(string(pod.UID), node, ours), request)
			for name, amount := range request {
				free[node][name] -= amount
			}
			if ours {
				books.book("user "+users[application(&pod)], request)
			}
		}
		if ours {
			path := strings.Split(label(&pod, "queue", "queue"), ".")
			for depth := range path {
				books.book(strings.Join(path[:depth+1], ".")+" "+column, request)
			}
		}
	}
	for node, room := range free {
		books.book("free on "+node, room)
	}
	return books, nil
}

// seat is the room that the native scheduler keeps for a gang's member that does not exist yet.
type seat struct{ key, app, node string }

// withSeats returns the pods as the native scheduler's core should have them: without those that
// are rejected or only stand in for a member, and with a pod for each absent member. A gang
// must have one task group, of its pods' size.
func withSeats(pods []v1.Pod, seats []seat) []v1.Pod {
	pods = slices.DeleteFunc(pods, func(pod v1.Pod) bool {
		rejected := slices.ContainsFunc(pod.Status.Conditions, func(c v1.PodCondition) bool { return c.Reason == "Rejected" })
		return Ended(&pod) || pod.Spec.NodeName == "" && (rejected || IsPlaceholder(&pod))
	})
	members, started := map[string][]v1.Pod{}, map[string]bool{}
	for _, pod := range pods {
		app := application(&pod)
		members[app], started[app] = append(members[app], pod), started[app] || pod.Spec.NodeName != ""
	}
	for _, seat := range seats {
		if len(members[seat.app]) > 0 {
			absent := members[seat.app][0]
			absent.UID, absent.Spec.NodeName = types.UID(seat.key), seat.node
			pods = append(pods, absent)
		}
	}
	for app, present := range members {
		var groups []struct{ MinMember int }
		if json.Unmarshal([]byte(present[0].Annotations["yunikorn.apache.org/task-groups"]), &groups) == nil && !started[app] {
			pods = append(pods, slices.Repeat(present[:1], max(0, groups[0].MinMember-len(present)))...)
		}
	}
	return pods
}

func application(pod *v1.Pod) string { return label(pod, "app-id", "applicationId") }

func label(pod *v1.Pod, canonical, legacy string) string {
	return cmp.Or(pod.Labels["yunikorn.apache.org/"+canonical], pod.Labels[legacy])
}

func amounts(list v1.ResourceList) Amounts {
	return Amounts{"vcore": list.Cpu().MilliValue(), "memory": list.Memory().Value(), "pods": list.Pods().Value()}
}

func podAccount(uid, node string, ours bool) string {
	if !ours {
		return "foreign pod " + uid + " on " + node
	}
	return "pod " + uid + " on " + node
}

type restQueue struct {
	QueueName                          string
	AllocatedResource, PendingResource Amounts
	Children                           []restQueue
}

func (l ledger) bookTree(queue restQueue) {
	l.book(queue.QueueName+" allocated", queue.AllocatedResource)
	l.book(queue.QueueName+" pending", queue.PendingResource)
	for _, child := range queue.Children {
		l.bookTree(child)
	}
}

func coreLedger(addr string) (ledger, []seat, error) {
	var (
		root  restQueue
		nodes []struct {
			NodeID                          string
			Available                       Amounts
			Allocations, ForeignAllocations []struct {
				AllocationKey, ApplicationID string
				Resource                     Amounts
			}
		}
		users []struct {
			UserName string
			Queues   struct{ ResourceUsage Amounts }
		}
	)
	err := errors.Join(Get(addr, Partition+"/queues", &root), Get(addr, Partition+"/nodes", &nodes), Get(addr, Partition+"/usage/users", &users))
	books := ledger{}
	books.bookTree(root)
	var seats []seat
	for _, node := range nodes {
		books.book("free on "+node.NodeID, node.Available)
		for _, allocation := range node.Allocations {
			books.book(podAccount(allocation.AllocationKey, node.NodeID, true), allocation.Resource)
			if strings.HasPrefix(allocation.AllocationKey, "seat/") {
				seats = append(seats, seat{allocation.AllocationKey, allocation.ApplicationID, node.NodeID})
			}
		}
		for _, allocation := range node.ForeignAllocations {
			books.book(podAccount(allocation.AllocationKey, node.NodeID, false), allocation.Resource)
		}
	}
	for _, user := range users {
		books.book("user "+user.UserName, user.Queues.ResourceUsage)
	}
	return books, seats, err
}
