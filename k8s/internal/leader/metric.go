package leader

import "github.com/prometheus/client_golang/prometheus"

// NewGauge returns the metric of leadership, at 0. Set it to 1 when scheduling starts, with
// or without an election. It never falls, since a replica that loses the lease exits.
func NewGauge() prometheus.Gauge {
	return prometheus.NewGauge(prometheus.GaugeOpts{Name: "allot_leader", Help: "1 on the replica that schedules, 0 on a standby."})
}
