package classify

import (
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

func containerRules() family {
	return family{
		"docker podman nerdctl":         {judge: docker, profile: ProfileQuery},
		"docker-compose podman-compose": {judge: func(c *call) { compose(c, []string{c.name}, c.args) }, profile: ProfileQuery},
		"crictl": verbs{
			options: "-a|--all -q|--quiet -v -t|--timestamps -p -o|--output= --name= --namespace= --label= --id= --pod= --tail= --since= --state= --no-trunc --digests",
			reads:   "ps pods images logs stats statsp imagefsinfo info version inspect inspectp inspecti", otherwise: ReasonCode,
		}.rule(ProfileQuery),
		"ctr":       verbs{options: "-n|--namespace= -q", reads: "version *:ls *:list containers:info tasks:ps", otherwise: ReasonCode}.rule(ProfileQuery),
		"lxc incus": verbs{options: "-f|--format= -c|--columns= --project= --all-projects", reads: "list ls info version image:list network:list storage:list profile:list", otherwise: ReasonCode}.rule(ProfileQuery),
		"virsh": verbs{
			options: "--all --name --uuid --title --details --inactive --autostart --state-running --state-shutoff",
			reads: `list dominfo domstate domstats domblklist domblkinfo domiflist domifaddr dommemstat vcpuinfo snapshot-list nodeinfo
				net-list net-info net-dhcp-leases pool-list pool-info vol-list version`, otherwise: ReasonSystem,
		}.rule(ProfileQuery),
	}
}

// No option of these subcommands changes anything.
const dockerReads = `ps images logs inspect stats top port diff history info version events
	container:ls container:list container:ps container:logs container:inspect container:stats container:top container:port container:diff
	image:ls image:list image:inspect image:history volume:ls volume:list volume:inspect network:ls network:list network:inspect
	system:df system:info system:events context:ls context:list context:show context:inspect plugin:ls plugin:inspect buildx:ls buildx:du buildx:version builder:du builder:ls
	service:ls service:ps service:logs service:inspect node:ls node:ps node:inspect stack:ls stack:ps stack:services secret:ls config:ls
	pod:ps pod:ls pod:inspect pod:stats pod:logs system:connection:list system:connection:ls`

// Podman and nerdctl, unlike Docker, also take their global options after the subcommand.
const lateEngineOptions = `--url=!egress --connection=!egress --remote!egress --ssh=!egress -H|--host|--address=!egress --runtime=!code --runtime-flag=!code
	--conmon=!code --hooks-dir=!code --module=!code --config=!code --network-cmd-path=!code --cni-path=!code --storage-opt=!code
	--root|--runroot|--data-root|--imagestore|--volumepath|--tmpdir=!system --cpu-profile|--memory-profile|--out>` + lenient

func docker(c *call) {
	a := c.parse("-v -D|--debug -l|--log-level= -H|--host=!egress -c|--context=!egress --config=!code" + ordered)
	words := a.operands
	if len(words) == 0 || longestPhrase(dockerReads, words) > 0 {
		c.inspectsContainers(words)
		return
	}
	if listed("container image", words[0]) && len(words) > 1 && !listed("prune", words[1]) && (words[0] != "image" || !listed("rm remove", words[1])) {
		words = words[1:]
	}
	switch verb, args := words[0], words[1:]; {
	case verb == "compose":
		compose(c, append([]string{c.name}, c.args[:len(c.args)-len(args)]...), args)
	case verb == "exec":
		a := c.parseWords(execOptions+"-i|--interactive -t|--tty", args)
		c.insideContainer(a)
	case listed("start restart unpause stop kill pause rm remove", verb):
		containerVerb(c, verb, args)
	case verb == "run" || verb == "create":
		c.startsContainer(args)
	case verb == "buildx" && at(args, 0) == "inspect":
		c.parseWords("--builder=", args)
	case verb == "pull":
		c.parseWords("-q|--quiet --platform=", args)
		c.routineOpaque()
	case listed("image builder buildx", verb) && at(args, 0) == "prune":
		c.routineOpaque()
		if a := c.parseWords("-f|--force --filter= -a|--all!delete", args[1:]); verb != "image" && !a.has("-a") {
			c.ask(ReasonDelete)
		}
	default:
		verbs{asks: map[Reason]string{
			ReasonDelete: "rmi *:prune *:rm *:remove",
			ReasonEgress: "push login search",
			ReasonSecret: "swarm:join-token swarm:unlock-key secret:inspect config:inspect",
			ReasonCode:   "build buildx commit cp load import attach export save stack service plugin",
			ReasonOutage: "network swarm node update rename",
		}}.judge(c, words)
	}
}

func (c *call) inspectsContainers(words []string) {
	if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, ".Env") }) {
		c.askWhy(ReasonSecret, "It prints a container's environment, which can hold credentials.")
	}
	if c.name != "docker" {
		c.parseWords(lateEngineOptions, words)
	}
	if longestPhrase("top container:top", words) > 0 {
		c.checkProcessListing(after(words, slices.Index(words, "top")+2))
	}
}

func containerVerb(c *call, verb string, args []string) {
	a := c.parseWords("-t|--time|--timeout= -s|--signal= -f|--force -v|--volumes", args)
	switch {
	case verb == "rm" || verb == "remove":
		verb = "rm"
		c.askOpaque(ReasonDelete, "A removed container cannot be brought back.")
	case listed("stop kill pause", verb):
		c.ask(ReasonOutage)
	default:
		c.routine()
	}
	for _, name := range a.operands {
		if isHex(name) && strings.ContainsAny(name, "0123456789") {
			c.touchName(unknown) // an id could be that of any container
		}
		if c.touchName(name); strings.Contains(name, unknown) {
			c.dynamic("Which containers it means")
		} else {
			c.effects().Containers = appendNew(c.effects().Containers, ContainerOp{Name: name, Verb: verb})
		}
	}
}

const execOptions = "-u|--user= -w|--workdir= -e|--env= -d|--detach!process --privileged!container" + ordered

// insideContainer judges "exec NAME COMMAND...", which is safe around a read.
func (c *call) insideContainer(a arguments) {
	if len(a.operands) < 2 {
		c.unrecognised()
		return
	}
	for _, setting := range a.values("-e") {
		name, value, _ := strings.Cut(setting, "=")
		c.checkExported(name, value)
	}
	inner := c.elsewhere()
	inner.facts.Pipe.Private = c.facts.Pipe.Private
	// The image chooses the directory, so a relative name is judged by itself.
	dir := a.value("-w")
	if dir == "" {
		dir = "/workdir"
	}
	inner.program(a.operands[1:], state{dir: absolute("/", dir)})
	c.steps, c.stdout = inner.steps, inner.stdout.derived()
	c.effects().Hosts = appendNew(c.effects().Hosts, inner.effects().Hosts...)
	switch r := inner.result; {
	case r.Verdict == Safe && !c.isPipeName(a.operands[0]):
		return
	case r.Verdict == Forbidden:
		c.forbid(r.Sentence)
	case r.Reason == ReasonSecret || r.Reason == ReasonPipe:
		c.askWhy(r.Reason, r.Sentence)
	default:
		c.askWhy(ReasonCode, "It runs something in a container that is not a plain read.")
	}
	for _, reason := range inner.result.Reasons {
		if reason != ReasonRemote {
			c.result.Reasons = appendNew(c.result.Reasons, reason)
		}
	}
	c.touchName(a.operands[0])
	c.effects().Opaque = true
}

func (c *call) startsContainer(args []string) {
	c.changes(ReasonCode)
	a := parseArguments("-v|--volume= --mount= --privileged --cap-add= --device= --network|--net= --pid= --ipc= --uts= --userns= --security-opt= -e|--env= -p= --name= -w= -u=", args)
	if a.has("--privileged --cap-add --device") || slices.Contains(a.values("--network --pid --ipc --uts --userns"), "host") ||
		strings.Contains(strings.Join(a.values("--security-opt"), " "), "unconfined") {
		c.ask(ReasonContainer)
	}
	for _, mount := range a.values("-v --mount") {
		source, _, _ := strings.Cut(mount, ":")
		for field := range strings.SplitSeq(mount, ",") {
			if key, value, _ := strings.Cut(field, "="); key == "source" || key == "src" {
				source = value
			}
		}
		if !strings.HasPrefix(source, "/") {
			continue
		}
		p := c.resolve(source, true)
		if c.touchPath(p, true); c.holdsSecrets(p) || p.class().Has(paths.System|paths.Access|paths.Startup) {
			c.ask(ReasonContainer)
		}
	}
}
