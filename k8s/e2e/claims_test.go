//go:build e2e

package e2e

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
)

const deviceClass = `
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu, namespace: %s}
spec:
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu}}]
`

const oneDevice = `
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: %[1]s}
spec:
  driver: gpu.example.org
  nodeName: %[1]s
  pool: {name: %[1]s, generation: 1, resourceSliceCount: 1}
  devices: [{name: gpu-0}]
`

func claimDevice(pod *v1.Pod) {
	pod.Spec.ResourceClaims = []v1.PodResourceClaim{{Name: "gpu", ResourceClaimTemplateName: new("gpu")}}
}

func oneDeviceForThreePods(s scenario) {
	s.NeedDRA(s)
	s.apply(fmt.Sprintf(deviceClass, s.name))
	s.addNode("1", roomy)
	s.apply(fmt.Sprintf(oneDevice, s.addNode("2", fourCores)))
	w := s.workload("app", "bob")
	s.submit(w, 3, claimDevice)
	for waiting := 2; waiting >= 0; waiting-- {
		s.await(w, 1, waiting)
		s.expectWaiting(w, waiting, v1.PodReasonUnschedulable)
		s.expectOn(w, map[string]int{"2": 1})
		s.finishAll(w)
	}

	// Each member would find the device free, were they not tried together.
	gang := s.workload("gang", "bob")
	s.submit(gang, 2, claimDevice, inKueueGroup(2))
	s.expectWaiting(gang, 2, v1.PodReasonUnschedulable, "gang of 2")
	s.apply(fmt.Sprintf(oneDevice, s.name+"-1"))
	s.await(gang, 2, 0)
	s.expectOn(gang, map[string]int{"1": 1, "2": 1})
}

const localVolume = `
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local}
provisioner: example.org/never
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  storageClassName: local
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /data}
  nodeAffinity:
    required:
      nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}]
`

const volumeClaim = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s, namespace: %s}
spec:
  storageClassName: local
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: %s}}
`

func mount(claim string) func(*v1.Pod) {
	return func(pod *v1.Pod) {
		pod.Spec.Volumes = []v1.Volume{{Name: "data", VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}}}
	}
}

func volumesChooseTheNode(s scenario) {
	s.addNode("1", roomy)
	s.apply(fmt.Sprintf(localVolume, s.addNode("2", twoCores)))

	// No volume is large enough for this one and none is provisioned, so its bind never ends.
	stuck := s.workload("stuck", "bob")
	s.apply(fmt.Sprintf(volumeClaim, "large", s.name, "1Ti"))
	s.submit(stuck, 1, mount("large"))
	s.kubectl("wait", "--timeout=1m", "pvc/large", `--for=jsonpath={.metadata.annotations.volume\.kubernetes\.io/selected-node}`)
	pod := s.pods(stuck, v1.PodPending)[0]
	s.kubectl("annotate", "pod", pod.Name, "edited=true")
	s.expectWhy(pod, "volumes")

	// More nodes would not help a pod whose claim is missing.
	w := s.workload("app", "bob")
	s.submit(w, 1, mount("data"))
	s.expectWaiting(w, 1, skipped, `"data" not found`)
	s.apply(fmt.Sprintf(volumeClaim, "data", s.name, "1Gi"))
	s.await(w, 1, 0)
	s.expectOn(w, map[string]int{"2": 1})
}
