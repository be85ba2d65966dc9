package ugm

import (
	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/queues"
)

// Load returns the user and group limits of one partition of a queue file, and its queues.
// An empty name means "default". The tree makes and reads the sizes that accounts take, so
// one size can be charged to both. Neither is safe for concurrent use.
func Load(queueFile, partition string) (*Manager, *queues.Tree, error) {
	listed, err := config.ParsePartition(queueFile, partition)
	if err != nil {
		return nil, nil, err
	}
	names := resource.NewNames()
	m, err := NewManager(listed.Root, names)
	if err != nil {
		return nil, nil, err
	}
	tree := queues.NewTree(names, func(*queues.Queue) {})
	tree.Configure(listed)
	return m, tree, nil
}
