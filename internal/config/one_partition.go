package config

import (
	"cmp"
	"fmt"
)

// ParsePartition is Parse for one partition of the file. An empty name means "default".
func ParsePartition(text, name string) (*Partition, error) {
	file, err := Parse(text)
	if err != nil {
		return nil, err
	}
	name = cmp.Or(name, defaultPartition)
	var others []string
	for _, partition := range file.Partitions {
		if partition.Name == name {
			return partition, nil
		}
		others = append(others, partition.Name)
	}
	return nil, fmt.Errorf("the queue file has no partition %q; its partitions are %q", name, others)
}
