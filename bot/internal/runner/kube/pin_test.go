package kube

import "testing"

func TestPin(t *testing.T) {
	prod := Context{Name: "prod", Namespace: "shop"}
	const kubectl = "kubectl --context=prod --namespace=shop "
	for script, want := range map[string]string{
		"kubectl get pods -n other":                         kubectl + "get pods -n other",
		"kubectl get pods -A 2>&1 | grep -v Running | head": kubectl + "get pods -A 2>&1 | grep -v Running | head",
		`"kubectl" get pods -o jsonpath={.items[*].name}`:   kubectl + "get pods -o 'jsonpath={.items[*].name}'",
		"kubectl get pods -nshop -ojson":                    kubectl + "get pods -nshop -ojson",
		"kubectl get configmap config":                      kubectl + "get configmap config",
		"kubectl exec -it web -- curl -s --user a:b x":      kubectl + "exec -it web -- curl -s --user a:b x",
		"kubectl apply -f - <<'EOF'\nkind: $(x)\nEOF":       kubectl + "apply -f - <<'EOF'\nkind: $(x)\nEOF",
		"helm list": "helm --kube-context=prod --namespace=shop list",
	} {
		got, err := prod.Pin(script)
		again, _ := prod.Pin(got)
		if got != want || again != want {
			t.Errorf("%s\n became %s (%v)\n and then %s", script, got, err, again)
		}
	}
	for _, script := range []string{
		"", "ls", "'", "2>&1", "sudo kubectl get pods", "/tmp/kubectl get pods", "KUBECONFIG=x kubectl get pods",
		"kubectl get pods; kubectl get pods", "kubectl get pods && kubectl get pods", "kubectl get pods &", "(kubectl get pods)",
		"kubectl get pods | kubectl delete -f -", "kubectl get pods | xargs kubectl get", "kubectl get pods | sh",
		`kubectl get pods | awk '{system("kubectl get pods")}'`, "kubectl get pods | sed e", "kubectl get pods > pods",
		"kubectl get $(kubectl get pods)", "kubectl get pods $FLAG", "kubectl get 2>&1 pods", "kubectl apply -f - <<EOF\n$(kubectl get pods)\nEOF",
		"kubectl get pods --context dev", "kubectl get pods --con''text=dev", `kubectl get pods --con\text=dev`, "kubectl get {pods,--context=dev}",
		"kubectl get pods --kubeconfig=x", "kubectl get pods --cluster dev", "kubectl get pods --user dev", "kubectl get pods --client_key x",
		"kubectl get pods -s x", "kubectl get pods -Asx", "kubectl get pods -l -- --context=dev", "kubectl config use-context dev", "kubectl -n a config view",
		"helm list --kube-context dev", "helm list --kube-apiserver x", kubectl + "get pods --context=dev",
	} {
		if got, err := prod.Pin(script); err == nil {
			t.Errorf("%q was accepted as %q", script, got)
		}
	}
}
