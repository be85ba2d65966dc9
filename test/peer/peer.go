// Package peer runs Apache YuniKorn's core as a black box beside Allot, for
// benchmarks and differential tests. It is a module of its own so that Allot
// does not depend on that core.
package peer

import (
	"github.com/apache/yunikorn-core/pkg/entrypoint"
	"github.com/apache/yunikorn-core/pkg/log"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"go.uber.org/zap"
)

// Start starts YuniKorn's core with no web listener and no logs. That core keeps
// users, groups and events in process-wide state, so a second start in one
// process sees what the first left behind.
func Start() api.SchedulerAPI {
	// The level is above all others so that no log entry is even assembled.
	silent := zap.NewProductionConfig()
	silent.Level = zap.NewAtomicLevelAt(zap.FatalLevel)
	log.InitializeLogger(zap.NewNop(), &silent)

	const manualSchedule, withWebapp = false, false
	services := entrypoint.StartAllServicesWithParams(manualSchedule, withWebapp)
	return yunikorn{services.RMProxy, services}
}

// yunikorn widens Stop from the RM proxy to all of the core's services.
type yunikorn struct {
	api.SchedulerAPI
	services *entrypoint.ServiceContext
}

func (y yunikorn) Stop() { y.services.StopAll() }
