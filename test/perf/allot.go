package perf

import (
	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/pkg/core"
)

// StartAllot starts Allot with its defaults, events and metrics included, and no logs.
func StartAllot() (api.SchedulerAPI, error) {
	return core.Start(core.Options{Logger: zap.NewNop()})
}
