package web

import (
	"cmp"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/view"
)

func (api *allotAPI) getStatus(c *call) error {
	status := &view.Status{
		Time:       time.Now(),
		Partitions: mapped(targetsOf(api.directory.backend()), (*target).name),
		Failing:    []view.FailingCheck{},
		SignedIn:   api.operator.knows(c),
		ReadOnly:   api.operator.whyReadOnly(),
	}
	for _, check := range api.monitor.Health().HealthChecks {
		if !check.Succeeded {
			status.Failing = append(status.Failing, view.FailingCheck{Name: check.Name, Text: check.DiagnosisMessage})
		}
	}
	if !api.directory.fillInPartition(c) {
		return c.reply(status)
	}
	t, err := api.directory.target(c)
	if t.Manager == nil {
		return err
	}
	status.Partition = new(t.name())
	if status.Stopped = t.Stuck(); status.Stopped != "" {
		return c.reply(status)
	}
	totals, err := t.totals(c)
	if err != nil {
		return err
	}
	status.Capacity, status.Allocated, status.Pending = t.amounts(totals.Capacity), t.amounts(totals.Allocated), t.amounts(totals.Pending)
	status.Stopped = t.whyStopped(totals)
	return c.reply(status)
}

// whyStopped is empty while a partition whose loop answers is being scheduled.
func (t target) whyStopped(totals *inspect.Partition) string {
	if totals.Paused {
		return cmp.Or(t.Absent(), "the scheduler is paused until running work has been recovered")
	}
	return t.Absent()
}
