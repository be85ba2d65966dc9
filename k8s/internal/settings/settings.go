// Package settings reads the scheduler's two ConfigMaps, which are YuniKorn's.
package settings

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
)

// The ConfigMaps. A key in Configs wins over the same key in Defaults.
const (
	Defaults = "yunikorn-defaults"
	Configs  = "yunikorn-configs"
)

// maxUnpacked is the core's limit for a queue file.
const maxUnpacked = 16 << 20

// Merge returns the keys of both ConfigMaps, either of which may be nil. A binary key that
// ends in .gz is unpacked and loses that ending. The error names those that cannot be.
func Merge(defaults, configs *v1.ConfigMap) (map[string]string, error) {
	merged := map[string]string{}
	var faults []error
	for _, configMap := range []*v1.ConfigMap{defaults, configs} {
		if configMap == nil {
			continue
		}
		maps.Copy(merged, configMap.Data)
		for key, packed := range configMap.BinaryData {
			if !strings.HasSuffix(strings.ToLower(key), ".gz") {
				continue
			}
			if text, err := unpack(packed); err != nil {
				faults = append(faults, fmt.Errorf("key %s of ConfigMap %s: %w", key, configMap.Name, err))
			} else {
				merged[key[:len(key)-len(".gz")]] = text
			}
		}
	}
	return merged, errors.Join(faults...)
}

func unpack(packed []byte) (string, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(reader, maxUnpacked+1))
	if len(text) > maxUnpacked {
		return "", errors.New("it unpacks to more than 16 MiB")
	}
	return string(text), err
}

// Pack returns text as the value of a binary key that ends in .gz.
func Pack(text string) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text) // a Buffer takes everything
	_ = writer.Close()
	return packed.Bytes()
}

// Settings are the keys that are read once, at start.
type Settings struct {
	ClusterID string
	// QueueKey is the key of the queue file.
	QueueKey          string
	HotRefresh        bool
	NoGangs           bool
	UniqueAppIDs      bool
	PlaceholderImage  string
	InstanceTypeLabel string
	VolumeBindTimeout time.Duration
	QPS, Burst        int
}

// Parse reads merged keys. A bad value takes the default, so that it cannot keep a standby
// from taking over, and the error names it.
func Parse(keys map[string]string) (Settings, error) {
	p := parser{keys: keys}
	s := Settings{
		ClusterID:         read(&p, "service.clusterId", "mycluster", text),
		QueueKey:          read(&p, "service.policyGroup", "queues", text) + ".yaml",
		HotRefresh:        read(&p, "service.enableConfigHotRefresh", true, strconv.ParseBool),
		NoGangs:           read(&p, "service.disableGangScheduling", false, strconv.ParseBool),
		UniqueAppIDs:      read(&p, "admissionController.filtering.generateUniqueAppId", false, strconv.ParseBool),
		PlaceholderImage:  read(&p, "service.placeholderImage", "registry.k8s.io/pause:3.7", text),
		InstanceTypeLabel: read(&p, "service.nodeInstanceTypeNodeLabelKey", v1.LabelInstanceTypeStable, text),
		VolumeBindTimeout: read(&p, "service.volumeBindTimeout", 10*time.Minute, positive(time.ParseDuration)),
		QPS:               read(&p, "kubernetes.qps", 1000, strconv.Atoi),
		Burst:             read(&p, "kubernetes.burst", 1000, positive(strconv.Atoi)),
	}
	return s, errors.Join(p.faults...)
}

type parser struct {
	keys   map[string]string
	faults []error
}

func read[T any](p *parser, key string, otherwise T, parse func(string) (T, error)) T {
	written := strings.TrimSpace(p.keys[key])
	if written == "" {
		return otherwise
	}
	value, err := parse(written)
	if err != nil {
		p.faults = append(p.faults, fmt.Errorf("%s is %.64q, so %v is used: %w", key, written, otherwise, err))
		return otherwise
	}
	return value
}

func text(written string) (string, error) { return written, nil }

func positive[T ~int | ~int64](parse func(string) (T, error)) func(string) (T, error) {
	return func(written string) (T, error) {
		value, err := parse(written)
		if err == nil && value <= 0 {
			err = errors.New("it must be positive")
		}
		return value, err
	}
}

// Extra returns the keys that the core reads besides the queue file, such as log levels.
func Extra(keys map[string]string) map[string]string {
	extra := maps.Clone(keys)
	maps.DeleteFunc(extra, func(key, _ string) bool { return strings.HasSuffix(key, ".yaml") })
	return extra
}
