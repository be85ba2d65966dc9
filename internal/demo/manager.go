package demo

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

const (
	// patience is how long a job may go without a task starting before its owner
	// withdraws it.
	patience = 2 * time.Minute
	// afterRejection is a stream's pause: its next job fares no better unless the
	// config has changed.
	afterRejection = 20 * time.Second
)

// manager is the state of the simulated cluster. One goroutine owns it.
type manager struct {
	scheduler api.SchedulerAPI
	random    *rand.Rand
	streams   []*stream
	jobs      []*job
	submitted int

	// What the current step is going to send.
	applications *si.ApplicationRequest
	allocations  *si.AllocationRequest
}

type job struct {
	*stream
	id       string
	members  int
	duration time.Duration
	tasks    []*task
	asked    int // numbers the keys
	// unplaced counts the placeholders that have no node yet.
	unplaced  int
	giveUp    time.Time
	abandoned bool
}

type task struct {
	key  string
	ends time.Time // zero while it waits
}

// step takes in the scheduler's replies, ends and starts what is due, and sends
// the outcome.
func (m *manager) step(now time.Time, replies []reply) error {
	m.applications = &si.ApplicationRequest{RmID: ID}
	m.allocations = &si.AllocationRequest{RmID: ID, Releases: &si.AllocationReleasesRequest{}}
	for _, r := range replies {
		if rejected := r.nodes.GetRejected(); len(rejected) > 0 {
			return fmt.Errorf("node %s was rejected: %s", rejected[0].NodeID, rejected[0].Reason)
		}
		m.hearOfApplications(now, r.applications)
		m.hearOfAllocations(now, r.allocations)
	}
	m.jobs = slices.DeleteFunc(m.jobs, func(j *job) bool { return m.retire(now, j) })
	for _, s := range m.streams {
		m.maybeSubmit(now, s)
	}

	var err error
	if len(m.applications.New)+len(m.applications.Remove) > 0 {
		err = m.scheduler.UpdateApplication(m.applications)
	}
	if len(m.allocations.Allocations)+len(m.allocations.Releases.AllocationsToRelease) > 0 {
		err = errors.Join(err, m.scheduler.UpdateAllocation(m.allocations))
	}
	return err
}

// find scans the jobs, of which there are a few hundred at most.
func (m *manager) find(id string) *job {
	if i := slices.IndexFunc(m.jobs, func(j *job) bool { return j.id == id }); i >= 0 {
		return m.jobs[i]
	}
	return nil
}

func (j *job) index(key string) int {
	return slices.IndexFunc(j.tasks, func(t *task) bool { return t.key == key })
}

// around returns a random time between half and one and a half times the mean.
func (m *manager) around(mean time.Duration) time.Duration {
	return mean/2 + time.Duration(m.random.Int64N(int64(mean)))
}

func (m *manager) maybeSubmit(now time.Time, s *stream) {
	if now.Before(s.next) {
		return
	}
	// The first step fills the backlog, so that there is contention from the start.
	count := min(1, s.backlog-s.live)
	if s.next.IsZero() {
		count = s.backlog
	}
	s.next = now.Add(m.around(s.every))
	for range count {
		m.submit(now, s)
	}
}

func (m *manager) submit(now time.Time, s *stream) {
	m.submitted++
	s.live++
	j := &job{
		stream:   s,
		id:       fmt.Sprintf("%s-%04d", s.name, m.submitted),
		members:  s.tasks - s.tasks/3 + m.random.IntN(s.tasks/3*2+1),
		duration: m.around(s.runs),
		giveUp:   now.Add(patience),
	}
	m.jobs = append(m.jobs, j)
	request := &si.AddApplicationRequest{
		ApplicationID: j.id,
		PartitionName: partition,
		QueueName:     s.queue,
		Ugi:           &si.UserGroupInformation{User: s.user, Groups: []string{s.group}},
		Tags:          s.tags,
	}
	if s.gang {
		request.PlaceholderAsk, request.GangSchedulingStyle = wire(s.size, j.members), "Hard"
	}
	m.applications.New = append(m.applications.New, request)
}

// ask sends count more asks for the job.
func (m *manager) ask(j *job, count int, placeholder bool) {
	for range count {
		j.asked++
		ask := &si.Allocation{
			AllocationKey:    fmt.Sprintf("%s-%d", j.id, j.asked),
			ApplicationID:    j.id,
			PartitionName:    partition,
			ResourcePerAlloc: wire(j.size, 1),
			Placeholder:      placeholder,
			PreemptionPolicy: &si.PreemptionPolicy{AllowPreemptSelf: !j.gang, AllowPreemptOther: true},
		}
		if j.declares {
			// No task runs for longer than this, or ends later than a tick after it is due.
			ask.AllocationTags = map[string]string{"allot-scheduler/runtime": (j.duration*3/2 + 2*time.Second).Round(time.Second).String()}
		}
		if j.gang {
			ask.TaskGroupName = "workers"
		}
		if placeholder {
			j.unplaced++
		} else {
			j.tasks = append(j.tasks, &task{key: ask.AllocationKey})
		}
		m.allocations.Allocations = append(m.allocations.Allocations, ask)
	}
}

func (m *manager) release(app, key string, why si.TerminationType) {
	releases := m.allocations.Releases
	releases.AllocationsToRelease = append(releases.AllocationsToRelease,
		&si.AllocationRelease{PartitionName: partition, ApplicationID: app, AllocationKey: key, TerminationType: why})
}

func (m *manager) hearOfApplications(now time.Time, response *si.ApplicationResponse) {
	for _, accepted := range response.GetAccepted() {
		if j := m.find(accepted.ApplicationID); j != nil {
			m.ask(j, j.members, j.gang)
		}
	}
	for _, rejected := range response.GetRejected() {
		if j := m.find(rejected.ApplicationID); j != nil {
			j.next = now.Add(afterRejection)
			j.live--
			m.jobs = slices.DeleteFunc(m.jobs, func(other *job) bool { return other == j })
		}
	}
}

func (m *manager) hearOfAllocations(now time.Time, response *si.AllocationResponse) {
	for _, placed := range response.GetNew() {
		if j := m.find(placed.ApplicationID); j != nil {
			m.start(now, j, placed)
		}
	}
	for _, released := range response.GetReleased() {
		why := released.TerminationType
		if why == si.TerminationType_STOPPED_BY_RM {
			continue
		}
		m.release(released.ApplicationID, released.AllocationKey, why)
		if j := m.find(released.ApplicationID); j != nil && why != si.TerminationType_PLACEHOLDER_REPLACED {
			m.lose(j, released.AllocationKey)
		}
	}
}

func (m *manager) start(now time.Time, j *job, placed *si.Allocation) {
	j.giveUp = now.Add(patience)
	if placed.Placeholder {
		if j.unplaced--; j.unplaced == 0 {
			m.ask(j, j.members, false)
		}
		return
	}
	if i := j.index(placed.AllocationKey); i >= 0 {
		duration := j.duration
		if !j.gang {
			duration = m.around(duration)
		}
		j.tasks[i].ends = now.Add(duration)
	}
}

// lose replaces a preempted task. A gang cannot go on without a member.
func (m *manager) lose(j *job, key string) {
	if j.gang {
		j.abandoned = true
	} else if i := j.index(key); i >= 0 {
		j.tasks = slices.Delete(j.tasks, i, i+1)
		m.ask(j, 1, false)
	}
}

// retire ends the job's tasks that are due, and reports whether the job is over.
func (m *manager) retire(now time.Time, j *job) bool {
	before := len(j.tasks)
	j.tasks = slices.DeleteFunc(j.tasks, func(t *task) bool {
		due := !t.ends.IsZero() && !now.Before(t.ends)
		if due {
			m.release(j.id, t.key, si.TerminationType_STOPPED_BY_RM)
		}
		return due
	})
	switch {
	case before > 0 && len(j.tasks) == 0: // the scheduler completes it
	case j.abandoned || now.After(j.giveUp):
		m.applications.Remove = append(m.applications.Remove,
			&si.RemoveApplicationRequest{ApplicationID: j.id, PartitionName: partition})
		m.allocations.Allocations = slices.DeleteFunc(m.allocations.Allocations,
			func(ask *si.Allocation) bool { return ask.ApplicationID == j.id })
	default:
		return false
	}
	j.live--
	return true
}
