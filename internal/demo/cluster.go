package demo

import (
	"errors"
	"fmt"
	"strings"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/common"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/internal/config"
)

const (
	gpu     = "nvidia.com/gpu"
	oneCore = 1000
	gi      = 1 << 30

	nodesPerRack = 3
)

func nodes() []*si.NodeInfo {
	var all []*si.NodeInfo
	add := func(kind string, count int, capacity config.Quantities) {
		for i := range count {
			id := fmt.Sprintf("%s-%d", kind, i+1)
			all = append(all, &si.NodeInfo{
				NodeID:              id,
				Action:              si.NodeInfo_CREATE,
				Attributes:          map[string]string{common.HostName: id, common.InstanceType: kind, "rack": fmt.Sprintf("%s-rack-%d", kind, i/nodesPerRack+1)},
				SchedulableResource: wire(capacity, 1),
			})
		}
	}
	add("general", 9, config.Quantities{"vcore": 16 * oneCore, "memory": 64 * gi, "pods": 110})
	add("gpu", 3, config.Quantities{"vcore": 32 * oneCore, "memory": 256 * gi, "pods": 110, gpu: 4})
	return all
}

// armOnly starts the names of jobs that need a kind of node which the cluster lacks.
const armOnly = "arm64-build"

var errWrongArch = errors.New("node does not match the selector arch=arm64")

// filter stands in for Kubernetes' predicates. It reads only the key, so the
// scheduler may call it from any goroutine.
func filter(key string) error {
	if strings.HasPrefix(key, armOnly) {
		return errWrongArch
	}
	return nil
}

// wire returns count times size as a message.
func wire(size config.Quantities, count int) *si.Resource {
	amounts := make(map[string]*si.Quantity, len(size))
	for name, amount := range size {
		amounts[name] = &si.Quantity{Value: amount * int64(count)}
	}
	return &si.Resource{Resources: amounts}
}
