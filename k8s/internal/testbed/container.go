package testbed

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Container is a running replica of the scheduler.
type Container struct {
	*Process
	// Addr is that of the port "http".
	Addr string
	// ports maps the name of a port to its address.
	ports map[string]string
}

// entryPoint is the image's. Isolated leaves no interface but loopback.
var entryPoint = []string{"--http=:9080", "--plain-http"}

// startContainer runs the program as the pod says. Replicas share the machine, so each of the
// pod's ports and mount points is replaced, where a flag names it, by one of the replica's own.
func (k *Kubelet) startContainer(ctx context.Context, pod *v1.Pod) error {
	spec := pod.Spec.Containers[0]
	ports := map[string]string{}
	var replacements []string
	for _, port := range spec.Ports {
		ports[port.Name] = FreeAddr()
		_, number, _ := net.SplitHostPort(ports[port.Name])
		replacements = append(replacements, fmt.Sprint("=:", port.ContainerPort), "=:"+number)
	}
	for _, mount := range spec.VolumeMounts {
		dir, err := k.mountSecret(ctx, pod, mount.Name)
		if err != nil {
			return err
		}
		replacements = append(replacements, "="+mount.MountPath, "="+dir)
	}
	args := slices.Concat(entryPoint, spec.Args)
	for i := range args {
		args[i] = strings.NewReplacer(replacements...).Replace(args[i])
	}
	env, err := k.environment(ctx, pod)
	if err != nil {
		return err
	}
	kubeconfig, err := k.cluster.credentials(ctx, pod.Spec.ServiceAccountName)
	if err != nil {
		return err
	}
	process, err := k.cluster.spawn(pod.Name, append(env, "KUBECONFIG="+kubeconfig), k.program, args...)
	if err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.containers[pod.UID] = &Container{process, ports["http"], ports}
	return nil
}

// mountSecret returns a folder with the files of a pod's volume.
func (k *Kubelet) mountSecret(ctx context.Context, pod *v1.Pod, volume string) (string, error) {
	i := slices.IndexFunc(pod.Spec.Volumes, func(v v1.Volume) bool { return v.Name == volume })
	secret, err := k.cluster.Client.CoreV1().Secrets(pod.Namespace).Get(ctx, pod.Spec.Volumes[i].Secret.SecretName, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(k.cluster.dir, volume)
	if err != nil {
		return "", err
	}
	for name, content := range secret.Data {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// environment resolves the kinds of variable that the manifests use.
func (k *Kubelet) environment(ctx context.Context, pod *v1.Pod) (env []string, err error) {
	spec := pod.Spec.Containers[0]
	fields := map[string]string{"metadata.name": pod.Name, "metadata.namespace": pod.Namespace}
	amounts := map[string]int64{"limits.memory": spec.Resources.Limits.Memory().Value()}
	var earlier []string
	for _, variable := range spec.Env {
		var value string
		switch from := variable.ValueFrom; {
		case from == nil:
			value = strings.NewReplacer(earlier...).Replace(variable.Value)
		case from.FieldRef != nil:
			value = fields[from.FieldRef.FieldPath]
		case from.SecretKeyRef != nil:
			secret, err := k.cluster.Client.CoreV1().Secrets(pod.Namespace).Get(ctx, from.SecretKeyRef.Name, metav1.GetOptions{})
			if optional := from.SecretKeyRef.Optional; apierrors.IsNotFound(err) && optional != nil && *optional {
				continue
			} else if err != nil {
				return nil, err
			}
			value = string(secret.Data[from.SecretKeyRef.Key])
		default:
			value = fmt.Sprint(amounts[from.ResourceFieldRef.Resource] / from.ResourceFieldRef.Divisor.Value())
		}
		earlier = append(earlier, "$("+variable.Name+")", value)
		env = append(env, variable.Name+"="+value)
	}
	return env, nil
}

func (c *Container) ready(pod *v1.Pod) bool {
	spec := pod.Spec.Containers[0]
	return c.Passes(spec.ReadinessProbe) && c.Passes(spec.LivenessProbe)
}

// Passes runs one of the pod's probes.
func (c *Container) Passes(probe *v1.Probe) bool {
	response, err := (&http.Client{Timeout: time.Second}).Get("http://" + c.Addr + probe.HTTPGet.Path)
	if err != nil {
		return false
	}
	response.Body.Close()
	return response.StatusCode == http.StatusOK
}
