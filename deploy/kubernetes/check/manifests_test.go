// Package check tests the manifests against Kubernetes' own types. It is a
// module of its own, which keeps those out of Pipe's dependencies.
package check

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	rbac "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

func strictDecoder(t *testing.T) runtime.Decoder {
	t.Helper()
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(apps.AddToScheme, core.AddToScheme, networking.AddToScheme, rbac.AddToScheme)
	if err := groups.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	return serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
}

// render returns an overlay's objects. Some builds of kubectl first ask their
// cluster for its version, so the only one they are told of is the test's own.
func render(t *testing.T, overlay string) (objects []runtime.Object) {
	t.Helper()
	var complaints strings.Builder
	cluster := httptest.NewServer(http.NotFoundHandler())
	defer cluster.Close()
	kustomize := exec.Command("kubectl", "--server="+cluster.URL, "kustomize", "../"+overlay)
	kustomize.Env, kustomize.Stderr = append(kustomize.Environ(), "KUBECONFIG=/dev/null", "KUBERNETES_SERVICE_HOST="), &complaints
	rendered, err := kustomize.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", kustomize, err, &complaints)
	}
	for document := range strings.SplitSeq(string(rendered), "\n---\n") {
		object, _, err := strictDecoder(t).Decode([]byte(document), nil, nil)
		if err != nil {
			t.Fatalf("%v in:\n%s", err, document)
		}
		objects = append(objects, object)
	}
	return objects
}

func all[T runtime.Object](objects []runtime.Object) (found []T) {
	for _, object := range objects {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

func TestAnUnknownFieldIsAnError(t *testing.T) {
	if _, _, err := strictDecoder(t).Decode([]byte("{apiVersion: apps/v1, kind: Deployment, spec: {replica: 1}}"), nil, nil); err == nil {
		t.Error("it was decoded")
	}
}

func TestEachOverlayGrantsWhatItSays(t *testing.T) {
	for _, c := range []struct {
		overlay, observe, changes string
		host                      bool
	}{
		{overlay: "base", observe: "1"},
		{overlay: "operator", observe: "0", changes: "pods deployments/scale replicasets/scale statefulsets/scale"},
		{overlay: "host-agent", observe: "0", host: true},
	} {
		t.Run(c.overlay, func(t *testing.T) {
			objects := render(t, c.overlay)
			if got := changeable(t, objects); got != c.changes {
				t.Errorf("it may change %q, want %q", got, c.changes)
			}
			deployment := all[*apps.Deployment](objects)[0]
			pod := deployment.Spec.Template.Spec
			if !slices.Contains(pod.Containers[0].Env, core.EnvVar{Name: "PIPE_OBSERVE", Value: c.observe}) {
				t.Errorf("its environment is %v", pod.Containers[0].Env)
			}
			security := pod.Containers[0].SecurityContext
			if pod.HostPID != c.host || (security.Privileged != nil) != c.host {
				t.Errorf("hostPID is %t, with %v", pod.HostPID, security)
			}
			if c.host && (pod.ShareProcessNamespace != nil || security.AllowPrivilegeEscalation != nil) {
				t.Error("the API server refuses these settings in a privileged pod with the host's processes")
			}
			policy := all[*networking.NetworkPolicy](objects)[0]
			if len(policy.Spec.Ingress) > 0 || policy.Namespace != deployment.Namespace {
				t.Errorf("the network policy is %v", policy)
			}
			checkVolumes(t, pod, objects)
		})
	}
}

// changeable lists the resources on which the roles allow more than reading.
func changeable(t *testing.T, objects []runtime.Object) string {
	t.Helper()
	var resources []string
	for _, role := range all[*rbac.ClusterRole](objects) {
		for _, rule := range role.Rules {
			if slices.Contains(rule.APIGroups, "") && (slices.Contains(rule.Resources, "secrets") || slices.Contains(rule.Resources, "*")) {
				t.Errorf("%s reaches secrets", role.Name)
			}
			if !slices.Equal(rule.Verbs, []string{"get", "list", "watch"}) {
				resources = append(resources, rule.Resources...)
			}
		}
	}
	return strings.Join(resources, " ")
}

func checkVolumes(t *testing.T, pod core.PodSpec, objects []runtime.Object) {
	t.Helper()
	claims, config := all[*core.PersistentVolumeClaim](objects), all[*core.ConfigMap](objects)[0]
	for _, mount := range pod.Containers[0].VolumeMounts {
		at := slices.IndexFunc(pod.Volumes, func(v core.Volume) bool { return v.Name == mount.Name })
		if at < 0 {
			t.Fatalf("there is no volume %s", mount.Name)
		}
		switch volume := pod.Volumes[at]; volume.Name {
		case "config":
			if volume.ConfigMap.Name != config.Name {
				t.Errorf("the pod wants %s, not %s", volume.ConfigMap.Name, config.Name)
			}
		case "state":
			claimed := volume.PersistentVolumeClaim != nil
			if claimed == (volume.HostPath != nil) || claimed != (len(claims) == 1) {
				t.Errorf("the state is kept in %v, with the claims %v", volume, claims)
			}
			if !strings.Contains(config.Data["config.toml"], `data_dir = "`+mount.MountPath+"/") {
				t.Errorf("the data directory, and the plugins' beside it, are not within %s", mount.MountPath)
			}
		}
	}
}
