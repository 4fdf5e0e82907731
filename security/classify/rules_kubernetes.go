package classify

import (
	"slices"
	"strings"
)

func kubernetesRules() family {
	return family{
		"kubectl oc":       {judge: kubectl, profile: ProfileQuery},
		"helm":             {judge: helm, profile: ProfileQuery},
		"k3s microk8s k0s": {judge: clusterBundle, profile: ProfileQuery},
		"kubeadm": verbs{
			options: "-o=", reads: "version certs:check-expiration", asks: map[Reason]string{ReasonSecret: "token"}, otherwise: ReasonSystem,
		}.rule(ProfileQuery),
	}
}

func clusterBundle(c *call) {
	if listed("kubectl crictl ctr helm", at(c.args, 0)) {
		c.program(c.args, c.st)
	} else if !slices.Equal(c.args, []string{"status"}) {
		c.changes(ReasonSystem)
	}
}

const kubectlOptions = `-n|--namespace= -A|--all-namespaces --context= --cluster= --kubeconfig= --request-timeout= -v|--v= --as= --as-group=
	-o|--output= --template= -l|--selector= --field-selector= --sort-by= -L|--label-columns= --show-labels --show-kind --no-headers --ignore-not-found
	-w|--watch --watch-only --chunk-size= --show-events? --show-managed-fields --subresource= -c|--container= --all-containers? --containers -p|--previous -f|--follow
	--filename= --tail= --since= --since-time= --timestamps --prefix --limit-bytes= --max-log-requests= --timeout= --for= --types= --revision= --to-revision=
	--replicas= --current-replicas= --all --client --short --minify --list --recursive --namespaced? --api-group= --verbs= --sum
	--all-pods --ignore-errors --pod-running-timeout= --server-print? --show-capacity --use-protocol-buffers --api-version= --output-watch-events -q|--quiet
	--raw?!secret --flatten!secret -s|--server=!egress --token=!secret`

const kubectlReads = `get describe logs top events explain version api-resources api-versions cluster-info:$ wait rollout:status rollout:history
	auth:can-i auth:whoami config:view config:current-context config:get-contexts config:get-clusters config:get-users`

func kubectl(c *call) {
	a := parseArguments(kubectlOptions, c.args)
	words := a.operands
	c.checkVerbPosition(kubectlOptions, words)
	fromFile := a.has("--filename") || a.has("-f") && at(words, 0) != "logs"
	if fromFile && slices.ContainsFunc(c.args, func(arg string) bool { return strings.Contains(arg, "://") }) {
		c.ask(ReasonEgress)
	}
	switch verb := at(words, 0); {
	case longestPhrase(kubectlReads, words) > 0:
		c.parse(kubectlOptions)
		c.checkClientConfig(a.values("--kubeconfig"))
		// A verbose log quotes the server's answers.
		printsData := a.has("--template -v") || slices.ContainsFunc(a.values("-o"), func(format string) bool { return format != "wide" && format != "name" })
		if verb == "get" && printsData && (fromFile || slices.ContainsFunc(words[1:], namesSecretKind)) || strings.Contains(a.value("-o"), "-file") {
			c.askWhy(ReasonSecret, "It prints the content of cluster secrets.")
		}
	case verb == "scale" || longestPhrase("rollout:restart rollout:undo", words) > 0:
		c.parse(kubectlOptions)
		c.checkClientConfig(a.values("--kubeconfig"))
		c.routineOpaque()
		if verb == "scale" && !isPositive(a.value("--replicas")) {
			c.askWhy(ReasonOutage, "It scales a workload to nothing.")
		}
		c.touchObjects(words)
	default:
		if verb == "delete" && deletesSystemNamespace(words[1:], a.has("--all")) {
			c.forbid("Deleting kube-system destroys the cluster.")
		}
		if verb == "exec" && a.dashes >= 0 {
			pod := c.elsewhere()
			pod.program(words[a.dashes:], state{dir: unknown})
			c.adoptRefusal(pod)
		}
		verbs{asks: map[Reason]string{
			ReasonDelete: "delete",
			ReasonOutage: "drain cordon uncordon taint rollout",
			ReasonEgress: "port-forward proxy cp",
			ReasonSecret: "create:token cluster-info:dump",
			ReasonAccess: "certificate config auth",
		}, otherwise: ReasonCode}.judge(c, words)
		c.touchObjects(words)
	}
}

// checkVerbPosition asks about "kubectl -f get delete": while these tools look
// for their verb, they take any flag that they do not yet know to have a value.
func (c *call) checkVerbPosition(table string, words []string) {
	verb := words[:min(1, len(words))]
	if listed("rollout config auth repo search plugin", at(words, 0)) {
		verb = words[:min(2, len(words))]
	}
	for i, arg := range c.args {
		if len(verb) == 0 || arg != verb[0] {
			continue
		}
		flag := at(c.args, i-1)
		if o, _ := findOption(table, flag); strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") && o.name != "" && !o.needsValue() {
			c.unrecognised()
		}
		verb = verb[1:]
	}
}

func (c *call) touchObjects(words []string) {
	for _, word := range words {
		if name := word[strings.LastIndexByte(word, '/')+1:]; isName(name) {
			c.touchName(name)
		}
	}
}

func namesSecretKind(word string) bool {
	for kind := range strings.SplitSeq(strings.ToLower(word), ",") {
		if end := strings.IndexAny(kind+"/", "./"); kind[:end] == "secret" || kind[:end] == "secrets" {
			return true
		}
	}
	return false
}

func deletesSystemNamespace(words []string, all bool) bool {
	const kinds = "ns namespace namespaces"
	return slices.ContainsFunc(words, func(word string) bool {
		kind, name, _ := strings.Cut(strings.ToLower(word), "/")
		return listed(kinds, kind) && (name == "kube-system" || name == "" && (all || slices.Contains(words, "kube-system")))
	})
}

func helm(c *call) {
	const options = `-n|--namespace= -A|--all-namespaces -a|--all --kube-context= --kubeconfig= -o|--output= -q|--short -d|--date -r|--reverse -m|--max= -f|--filter=
		--deployed --failed --pending --superseded --uninstalled --revision= --show-resources --versions --wait --timeout= --cleanup-on-fail --no-hooks
		--show-desc --time-format= --no-headers -l|--selector= --offset= --max-col-width= --devel --history-max= --wait-for-jobs`
	a := parseArguments(options, c.args)
	c.checkVerbPosition(options, a.operands)
	v := verbs{
		reads:   "list ls status history hist get version env repo:list repo:ls search:repo plugin:list dependency:list dep:list show:values show:chart show:readme",
		routine: "rollback:*",
		asks:    map[Reason]string{ReasonDelete: "uninstall delete del un", ReasonEgress: "push pull registry"}, otherwise: ReasonCode,
	}
	if v.judge(c, a.operands); c.ranking < Confirm {
		c.parse(options)
		if at(a.operands, 0) == "show" && strings.Contains(strings.Join(a.operands, " "), "://") {
			c.ask(ReasonEgress)
		}
		c.checkClientConfig(a.values("--kubeconfig"))
	}
}
