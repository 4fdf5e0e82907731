package classify

import (
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

func webRules() family {
	return family{
		"nginx openresty":                    {judge: nginx, profile: ProfileTrusted},
		"apachectl apache2ctl httpd apache2": {judge: apache, profile: ProfileTrusted},
		"a2ensite a2enconf a2enmod":          {judge: apacheEnable},
		"a2dissite a2disconf a2dismod":       asks(ReasonOutage),
		"a2query":                            harmless(ProfileQuery),
		"caddy":                              {judge: caddy, profile: ProfileTrusted},
		"haproxy":                            configTest("-c -v|-vv -V -q -f="+oneDash, "-c -v", "-f"),
		"php-fpm":                            configTest("-t|--test -v -m -y=", "-t -v -m", "-y"),
		"lighttpd":                           configTest("-t -v -f=", "-t -v", "-f"),
		"php":                                {judge: php},
		"varnishstat":                        query(ProfileQuery, "-1 -j -f="),
		"named-checkconf":                    query(ProfileQuery, "-z").reading(),
		"named-checkzone unbound-checkconf":  query(ProfileQuery, "-q").reading(),
		"postconf":                           {judge: postconf, profile: ProfileQuery},
		"postqueue":                          lister(ProfileTrusted, "-p -j", "-p -j", ReasonEgress),
		"doveconf":                           query(ProfileQuery, "-n -a -d -h"),
		"doveadm":                            verbs{reads: "who service:status process:status log:errors", otherwise: ReasonAccess}.rule(ProfileTrusted),
		"testparm":                           getter(ProfileTrusted, "-s|--suppress-prompt -v", 0, ReasonUnknown),
		"smbstatus":                          query(ProfileTrusted, "-b -p -S -L -v"),
		"rndc":                               verbs{reads: "status zonestatus"}.rule(ProfileTrusted),
		"exim exim4":                         lister(ProfileTrusted, "-bp -bpc -bV"+oneDash, "-bp -bpc -bV", ReasonEgress),
		"mailq":                              query(ProfileTrusted, ""),
		"postsuper":                          asks(ReasonDelete),
		"postfix":                            {judge: postfix, profile: ProfileTrusted},
		"promtool":                           verbs{reads: "check:config check:rules"}.rule(ProfileRead),
	}
}

// configTest is a server that only checks its configuration when given one of
// the options in tests.
func configTest(table, tests, configOption string) rule {
	return rule{profile: ProfileTrusted, judge: func(c *call) {
		a := c.parse(table)
		if c.checkTestedConfig(a.values(configOption)); !a.has(tests) {
			c.changes(ReasonCode)
		}
	}}
}

// checkTestedConfig allows a server to load only its own configuration: a test
// runs unconfined, loads modules and creates log files.
func (c *call) checkTestedConfig(files []string) {
	for _, file := range files {
		p := c.resolve(absolute(c.st.dir, file), true)
		c.checkRead(p)
		own := "/etc/" + strings.TrimSuffix(strings.TrimRight(c.name, "0123456789."), "-fpm")
		installed := p.class().Has(paths.WebConfig) && begins(paths.OnHost(p.real), "/etc/ /usr/local/ /opt/")
		if !installed && !strings.HasPrefix(paths.OnHost(p.real), own) {
			c.askOpaque(ReasonCode, "It has the server load "+shown(file)+", which is not its own configuration.")
		}
	}
}

// signalServer judges a reload or stop sent by a server's own tool.
func (c *call) signalServer(name, verb string) {
	c.serviceVerb(name, verb, true)
	if services := c.effects().Services; len(services) > 0 && services[len(services)-1].Name == name {
		services[len(services)-1].Direct = true
	}
}

func nginx(c *call) {
	a := c.parse("-t -T -q -v -V -h -s= -c= -g=!code -p=!code -e>")
	c.checkTestedConfig(a.values("-c"))
	switch signal := a.value("-s"); {
	case signal == "reload":
		c.signalServer("nginx", "reload")
	case signal == "reopen":
		c.touchName("nginx")
		c.routine()
	case a.has("-s"):
		c.signalServer("nginx", "stop")
	case !a.has("-t -T -v -V -h"):
		c.askOpaque(ReasonProcess, "It starts nginx outside the service manager.")
	}
}

func apache(c *call) {
	a := c.parse("-t -S -M -v -V -l -L -D= -k= -f=")
	c.checkTestedConfig(a.values("-f"))
	name := "apache2"
	if c.name == "httpd" || c.name == "apachectl" && c.exists("/etc/httpd") {
		name = "httpd"
	}
	switch verb := strings.Join(slices.Concat(a.values("-k"), a.operands), " "); {
	case verb == "graceful":
		c.signalServer(name, "reload")
	case listed("start restart stop", verb):
		c.signalServer(name, verb)
	case verb == "graceful-stop":
		c.signalServer(name, "stop")
	case !listed("configtest status fullstatus", verb) && (verb != "" || !a.has("-t -S -M -v -V -l -L")):
		c.unrecognised()
	}
}

func apacheEnable(c *call) {
	kind := map[string]string{"a2ensite": "sites", "a2enconf": "conf", "a2enmod": "mods"}[c.name]
	names := c.parse("-q|--quiet").operands
	if kind == "mods" || len(names) == 0 {
		c.askOpaque(ReasonCode, "It loads code into the web server.")
		return
	}
	for _, name := range names {
		if !isName(name) {
			c.unrecognised()
		}
		file := strings.TrimSuffix(name, ".conf") + ".conf"
		c.write("/etc/apache2", kind+"-enabled/"+file, change{replaces: true, linkTo: "/etc/apache2/" + kind + "-available/" + file})
	}
}

func caddy(c *call) {
	a := c.parse("-c|--config= -a|--adapter= -p|--pretty -d|--diff -f|--force --validate --versions --packages -w|--overwrite!unknown")
	c.checkTestedConfig(a.values("-c"))
	switch verb := at(a.operands, 0); {
	case listed("version list-modules build-info validate adapt", verb):
	case verb == "fmt":
		c.readAll(a.operands[1:])
	case verb == "reload" || verb == "stop":
		c.signalServer("caddy", verb)
	case verb == "environ":
		c.ask(ReasonSecret)
	case verb == "file-server":
		c.changes(ReasonExpose)
	default:
		c.unrecognised()
	}
}

func php(c *call) {
	a := parseArguments("-v -m|--modules --ini -l|--syntax-check"+ordered, c.args)
	if len(a.options) == 0 || len(a.strangers) > 0 || slices.ContainsFunc(a.operands, func(arg string) bool { return strings.HasPrefix(arg, "-") }) ||
		len(a.operands) > 0 && !a.has("-l") {
		interpreter(c)
	}
}

func postconf(c *call) {
	a := c.parse("-n -d -h -m -M -P -f -x -e!system -X!system")
	if slices.ContainsFunc(a.operands, func(operand string) bool { return strings.Contains(operand, "=") }) {
		c.changes(ReasonSystem)
	}
}

func postfix(c *call) {
	if verb := strings.Join(c.args, " "); listed("reload start stop", verb) {
		c.signalServer("postfix", verb)
	} else if verb != "status" && verb != "check" {
		c.unrecognised()
	}
}
