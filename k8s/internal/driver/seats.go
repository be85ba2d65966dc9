package driver

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

// seatsFor returns a seat for each member that is still needed, and the seats that are left over.
func (s *gangs) seatsFor(a *app, r roll, n needs) (seats, spare []*task) {
	g := a.gang
	wanted := s.promised(a, r)
	if g.declared != nil {
		wanted = slices.Clone(g.declared.Groups)
		for i := range wanted {
			wanted[i].MinMember = n.byTask[wanted[i].Name]
		}
	}
	if g.timeout = s.timeoutOf(a); g.running > 0 {
		s.limitToKept(g, r, wanted)
	}
	spare = r.seats
	for i := range wanted {
		group, count := &wanted[i], wanted[i].MinMember
		spare = slices.DeleteFunc(spare, func(t *task) bool {
			keep := t.pod.Task == group.Name && count > 0
			if keep {
				seats, count = append(seats, t), count-1
			}
			return keep
		})
		if count <= 0 {
			continue
		}
		for absent := workload.Absent(group, cmp.Or(r.like[group.Name], r.like[""])); count > 0; count-- {
			g.seatsMade++
			pod := absent
			pod.UID = types.UID("seat/" + a.id + "/" + strconv.Itoa(g.seatsMade))
			pod.Name = string(pod.UID)
			t := &task{pod: &pod, since: cmp.Or(a.origin, a.tasks[0]).since, absent: true}
			s.d.tasks.byUID[pod.UID] = t
			s.d.apps.enrol(a, t)
			seats = append(seats, t)
		}
	}
	return seats, spare
}

// promised turns what a PodGroup's minResources has beyond its pods into members like the first.
// That is how Spark's operator asks for executors.
func (s *gangs) promised(a *app, r roll) []workload.TaskGroup {
	group, found := s.podGroupOf(a)
	if !found || len(group.Spec.MinResources) == 0 || a.gang.succeeded > 0 {
		return nil
	}
	var pods []*workload.Pod
	for _, t := range slices.Concat(r.placed, r.ready) {
		pods = append(pods, t.pod)
	}
	return []workload.TaskGroup{workload.Remainder(group.Spec.MinResources, pods, r.like[""])}
}

func (s *gangs) timeoutOf(a *app) time.Duration {
	if group, found := s.podGroupOf(a); found {
		return group.Timeout()
	} else if a.gang.declared != nil {
		return a.gang.declared.Timeout
	}
	return workload.DefaultGangTimeout
}

// limitToKept is for a gang that has started under an earlier leader. It gets only the seats
// that it had then, for what is left of their time. Its members' bindings tell which.
func (s *gangs) limitToKept(g *gang, r roll, wanted []workload.TaskGroup) {
	var began int64
	kept := map[string]int{}
	for _, t := range r.placed {
		if pod := t.pod; pod.OpenSeats >= 0 {
			began = min(cmp.Or(began, pod.Bound), pod.Bound)
			if seats, known := kept[pod.Task]; !known || int(pod.OpenSeats) < seats {
				kept[pod.Task] = int(pod.OpenSeats)
			}
		}
	}
	left := g.timeout - time.Since(time.Unix(began, 0))
	for i := range wanted {
		if seats, known := kept[wanted[i].Name]; left <= 0 {
			wanted[i].MinMember = 0
		} else if known {
			wanted[i].MinMember = min(wanted[i].MinMember, seats)
		}
	}
	if left > 0 {
		g.timeout = left
	}
}

// dropSeats also deletes the placeholder pods that were adopted.
func (s *gangs) dropSeats(a *app) {
	for _, t := range slices.Clone(a.tasks) {
		if t.absent {
			s.d.tasks.remove(t)
		} else if t.pod.Placeholder && !t.pod.Terminating {
			s.d.Writer.Delete(t.pod)
		}
	}
}
