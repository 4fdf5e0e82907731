package classify

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

// compose judges both "docker compose" and "docker-compose". program is the
// spelling that was used.
func compose(c *call, program, args []string) {
	global := c.parseWords(`-f|--file= -p|--project-name= --project-directory= --profile= --env-file= --ansi= --no-ansi --progress= --compatibility --dry-run --parallel= -v|--version`+ordered, args)
	verb, rest := at(global.operands, 0), after(global.operands, 1)
	op := ComposeOp{Dir: c.st.dir, Program: slices.Concat(program, args[:len(args)-len(global.operands)]), Verb: verb}
	if slices.ContainsFunc(global.values("-f"), func(file string) bool { return strings.Contains(file, ":") }) {
		c.askWhy(ReasonEgress, "It fetches a Compose file from another machine.")
	}
	switch verb {
	case "", "ps", "logs", "top", "images", "ls", "port", "version", "events", "stats", "volumes":
		return
	case "config", "convert":
		c.readAll(global.values("-f"))
		a := c.parseWords("-q|--quiet --services --volumes --images --profiles --networks --hash= --format= --no-interpolate --no-normalize "+
			"--no-env-resolution --no-path-resolution --no-consistency --environment!secret -o|--output>", rest)
		if !a.has("-q --services --volumes --images --profiles --networks") {
			c.readAll(global.values("--env-file"))
		}
		return
	case "exec":
		c.insideContainer(c.parseWords(execOptions+"-T|--no-TTY|--no-tty -i -t --index=", rest))
		return
	case "run":
		c.startsContainer(rest)
		return
	}
	op.Services = composeVerb(c, verb, rest)
	c.touchProject(global, op)
	if e := c.effects(); op.Dir == unknown {
		c.dynamic("Which project it means")
	} else if !slices.ContainsFunc(e.Projects, func(earlier ComposeOp) bool { return reflect.DeepEqual(earlier, op) }) {
		e.Projects = append(e.Projects, op)
	}
}

// composeVerb judges a verb that changes a project, and returns the services it names.
func composeVerb(c *call, verb string, args []string) []string {
	var a arguments
	switch verb {
	case "up":
		a = c.parseWords(`-d|--detach --wait --wait-timeout= --build --no-build --pull= --quiet-pull --force-recreate --no-recreate --always-recreate-deps --no-deps
			--no-start --no-color --remove-orphans -t|--timeout= --scale= -V|--renew-anon-volumes!delete`, args)
		if !a.has("-d --wait --no-start") {
			c.askWhy(ReasonOutage, "Without -d it stays in the foreground, and stops the containers when it is ended.")
		}
		if slices.ContainsFunc(a.values("--scale"), func(scale string) bool { return !isPositive(scale[strings.IndexByte(scale, '=')+1:]) }) {
			c.ask(ReasonOutage)
		}
	case "down":
		a = c.parseWords("--remove-orphans -t|--timeout= -v|--volumes!delete --rmi=!delete", args)
	case "start", "restart", "unpause":
		a = c.parseWords("-t|--timeout= --no-deps", args)
	case "pull", "build":
		a = c.parseWords(`-q|--quiet --pull --policy= --no-cache --force-rm --parallel --ignore-pull-failures --ignore-buildable --include-deps
			--with-dependencies --progress= --build-arg=`, args)
		c.effects().Opaque = true
	case "stop", "kill", "pause":
		a = c.parseWords("-t|--timeout= -s|--signal=", args)
		c.ask(ReasonOutage)
	case "rm":
		a = parseArguments("", args)
		c.changes(ReasonDelete)
	case "push":
		c.changes(ReasonEgress)
	default:
		c.unrecognised()
	}
	c.routine()
	return a.operands
}

func isPositive(number string) bool { return isNumber(number) && strings.Trim(number, "0") != "" }

// touchProject judges which project a change goes to.
func (c *call) touchProject(global arguments, op ComposeOp) {
	dir := absolute(c.st.dir, global.value("--project-directory"))
	files := global.values("-f")
	if len(files) > 0 && !global.has("--project-directory") {
		dir = path.Dir(absolute(c.st.dir, files[0]))
	}
	if len(files) == 0 {
		files = []string{"compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"}
		for i, file := range files {
			files[i] = absolute(dir, file)
		}
	}
	p := c.resolve(dir, true)
	project := global.value("-p")
	if project == "" {
		project = path.Base(p.real)
	}
	c.touchPath(p, false)
	c.touchName(project)
	for _, service := range op.Services {
		c.touchName(service)
		c.touchName(project + "-" + service + "-1")
	}
	for _, file := range files {
		c.checkComposeFile(file, project, op)
	}
}

func (c *call) checkComposeFile(file, project string, op ComposeOp) {
	p := c.resolve(absolute(c.st.dir, file), true)
	// Writing a Compose file asks, except in the workshop; anyone can write in /tmp.
	if listed("up build", op.Verb) && (strings.Contains(file, ":") || !isYAML(p.real) || p.relinked || begins(p.real, "/tmp/ /var/tmp/ /dev/shm/") && path.Dir(p.real) != c.st.dir || paths.Within(p.real, c.facts.Workshop)) {
		c.askWhy(ReasonCode, "It starts containers from "+shown(file)+", which nobody has approved as a Compose file.")
	}
	if len(op.Services) > 0 {
		return
	}
	// A verb without services reaches every container that the file names.
	text, _ := c.content(p)
	inServices := false
	indent := ""
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		lead := line[:len(line)-len(strings.TrimLeft(line, " "))]
		switch {
		case !isName(key):
		case lead == "":
			inServices, indent = key == "services", ""
		case key == "container_name":
			c.touchName(strings.Trim(value, ` "'`))
		case inServices && (indent == "" || lead == indent):
			indent = lead
			c.touchName(key)
			c.touchName(project + "-" + key + "-1")
		}
	}
}
