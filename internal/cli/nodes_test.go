package cli

import (
	"testing"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/testing/testcluster"
	"github.com/allot-scheduler/allot/pkg/core"
)

func TestNodesShowReservedRoomAndCordons(t *testing.T) {
	c := useCore(t, core.Options{Token: "secret", StateDir: t.TempDir()})
	m := testcluster.Register(t, c, "rm", clusterQueues)
	m.AddNode("full", 4)
	m.AddNode("shut", 4)
	if err := c.UpdateNode(&si.NodeRequest{RmID: "rm", Nodes: []*si.NodeInfo{
		{NodeID: "shut", Action: si.NodeInfo_UPDATE, Attributes: map[string]string{inspect.CordonedAttribute: "true"}},
	}}); err != nil {
		t.Fatal(err)
	}
	expect(t, "reserve all vcore=4 --queue root.batch --node full", 0, "Reserved")
	expect(t, "nodes", 0, "ALLOCATED RESERVED CAPACITY", "full vcore ████████████████ 100% 0 4 4 0 reserved", "shut vcore ░░░░░░░░░░░░░░░░ 0% 0 4 0 cordoned")
}
