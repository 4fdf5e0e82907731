package classify

import (
	"path"
	"strings"
)

func serviceRules() family {
	return family{
		"systemctl":                      {judge: systemctl, profile: ProfileQuery},
		"journalctl":                     {judge: journalctl},
		"service rc-service invoke-rc.d": {judge: service, profile: ProfileTrusted},
		"supervisorctl":                  {judge: supervisorctl, profile: ProfileQuery},
		"crontab":                        {judge: crontab, profile: ProfileQuery},
		"run-parts":                      lister(ProfileRead, "--test --list", "--test --list", ReasonStartup),
		"systemd-analyze":                {judge: systemdAnalyze, profile: ProfileTrusted},
		"hostnamectl":                    verbs{options: "--static --pretty --transient --json= --no-pager", reads: "$ status hostname:$ chassis:$", otherwise: ReasonSystem}.rule(ProfileQuery),
		"timedatectl":                    verbs{options: "--no-pager -p|--property= --value -a|--all", reads: "$ status show list-timezones timesync-status show-timesync", otherwise: ReasonSystem}.rule(ProfileQuery),
		"localectl":                      verbs{options: "--no-pager", reads: "$ status list-locales list-keymaps", otherwise: ReasonSystem}.rule(ProfileQuery),
		"loginctl": verbs{
			options: "--no-pager --no-legend -p|--property= --value -a|--all -l|--full",
			reads:   "$ list-sessions list-users list-seats session-status user-status show-session show-user", otherwise: ReasonAccess,
		}.rule(ProfileQuery),
		"coredumpctl": verbs{options: "--no-pager --no-legend -1 -n= -r|--reverse -S|--since= -U|--until= -q", reads: "$ list info"}.rule(ProfileQuery),
		"machinectl":  verbs{options: "--no-pager --no-legend", reads: "$ list list-images status show"}.rule(ProfileQuery),
		"busctl":      verbs{options: "--no-pager --no-legend --system", reads: "$ list status tree introspect get-property"}.rule(ProfileQuery),
		"bootctl":     verbs{options: "--no-pager", reads: "$ status list is-installed", otherwise: ReasonSystem}.rule(ProfileQuery),
		"systemd-cgls systemd-cgtop systemd-delta systemd-detect-virt systemd-escape systemd-path rc-status runlevel atq": harmless(ProfileQuery),
		"rc-update":                         verbs{options: "-v", reads: "$ show", otherwise: ReasonStartup}.rule(ProfileQuery),
		"chkconfig":                         lister(ProfileQuery, "--list", "--list", ReasonStartup),
		"at batch atrm update-rc.d anacron": asks(ReasonStartup),
		"logrotate":                         {judge: logrotate, profile: ProfileQuery},
		"reboot shutdown halt poweroff kexec init telinit": asks(ReasonReboot),
		"pm2":                               {judge: pm2, profile: ProfileQuery},
		"systemd-inhibit":                   lister(ProfileQuery, "--list --no-pager --no-legend", "--list", ReasonCode),
		"systemd-tmpfiles systemd-sysusers": lister(ProfileRead, "--cat-config --no-pager", "--cat-config", ReasonSystem),
		"oomctl":                            verbs{options: "--no-pager", reads: "$ dump"}.rule(ProfileQuery),
		"pipe":                              verbs{options: "--json --config=", reads: "version check audit:verify", otherwise: ReasonPipe}.rule(ProfileQuery),
	}
}

const systemctlOptions = `-t|--type= --state= -p|--property= -P= -a|--all -l|--full -r|--recursive --reverse --after --before --with-dependencies
	--value --failed --plain --no-pager --no-legend --legend= --no-block --no-ask-password --no-reload --no-warn -q|--quiet -n|--lines= -o|--output=
	--system --user --now --wait --show-types --timestamp= -T|--show-transaction -s|--signal= --kill-who|--kill-whom= --runtime
	-f|--force!system -H|--host=!egress -M|--machine=!container --root=!system --job-mode=!outage`

func systemctl(c *call) {
	a := c.parse(systemctlOptions)
	verb, units := at(a.operands, 0), after(a.operands, 1)
	switch {
	case verb == "" || strings.HasPrefix(verb, "list-") || strings.HasPrefix(verb, "is-") || listed("status show cat help get-default", verb):
		properties := strings.ReplaceAll(strings.Join(a.values("-p -P"), ","), "EnvironmentFiles", "")
		if verb == "show" && mentions(properties, "Environment Credential") {
			c.ask(ReasonSecret)
		}
	case verb == "show-environment":
		c.ask(ReasonSecret)
	case verb == "daemon-reload" || verb == "reset-failed":
		c.routine()
	case listed("reboot poweroff halt kexec soft-reboot suspend hibernate hybrid-sleep", verb):
		c.changes(ReasonReboot)
	case listed("isolate rescue emergency default exit", verb):
		c.changes(ReasonOutage)
	case listed("edit link preset preset-all revert set-default add-wants add-requires set-property set-environment", verb):
		c.changes(ReasonStartup)
	case len(units) == 0:
		c.unrecognised()
	default:
		for _, unit := range units {
			c.serviceVerb(unit, verb, !a.has("--user"))
			if second := map[string]string{"enable": "start", "disable": "stop", "mask": "stop"}[verb]; second != "" && a.has("--now") {
				c.serviceVerb(unit, second, !a.has("--user"))
			}
		}
	}
}

// serviceVerb judges one verb on one service. Those of a user's own manager are
// not recorded, as checks and inverses would address the system's.
func (c *call) serviceVerb(unit, verb string, record bool) {
	switch verb {
	case "try-restart", "condrestart", "reload-or-restart", "try-reload-or-restart", "force-reload":
		verb = "restart"
	case "reenable":
		verb = "enable"
	}
	c.touchName(unit)
	name := bareName(unit)
	switch {
	case listed("stop disable kill freeze", verb):
		c.askWhy(ReasonOutage, "It takes "+shown(unit)+" out of service.")
	case verb == "mask" || verb == "unmask":
		c.ask(ReasonSystem)
	case !listed("start restart reload enable", verb):
		c.unrecognised()
		return
	case isPowerUnit(name):
		c.ask(ReasonReboot)
	case strings.Contains(unit, "/"):
		c.ask(ReasonStartup)
	case strings.ContainsAny(unit, "*?[\\"+unknown):
		c.dynamic("Which services it means")
	case strings.HasSuffix(unit, ".target") || listed("rescue emergency debug-shell", name):
		c.askWhy(ReasonOutage, shown(unit)+" changes the state of the whole system.")
	case listed(".mount .automount .swap .slice .scope", path.Ext(unit)):
		c.askWhy(ReasonSystem, shown(unit)+" is a mount, swap space or a group of processes, not a service.")
	case listed("ufw firewalld nftables iptables ip6tables netfilter-persistent", name):
		c.ask(ReasonAccess)
	case verb == "restart" && listed("networking network NetworkManager systemd-networkd dbus", name):
		c.ask(ReasonOutage)
	default:
		c.routine()
	}
	if e := c.effects(); record && !strings.ContainsAny(unit, "*?["+unknown) {
		e.Services = appendNew(e.Services, ServiceOp{Name: unit, Verb: verb})
	} else {
		e.Opaque = true
	}
}

// isPowerUnit recognises the units that restart, stop or suspend the machine.
func isPowerUnit(name string) bool {
	name = strings.TrimSuffix(name, path.Ext(name))
	return strings.HasSuffix(name, "-reboot") || listed(`reboot poweroff halt kexec shutdown suspend hibernate hybrid-sleep suspend-then-hibernate
		ctrl-alt-del runlevel0 runlevel6`, strings.TrimPrefix(name, "systemd-"))
}

func pm2(c *call) {
	words := c.parse("--nostream --lines= --err --out --raw --timestamp --no-color -v").operands
	verbs{
		reads: "list ls l status show describe info logs", routine: "restart:* reload:*",
		asks: map[Reason]string{ReasonOutage: "stop delete kill", ReasonSecret: "env jlist prettylist", ReasonStartup: "save startup"}, otherwise: ReasonCode,
	}.judge(c, words)
	for _, name := range after(words, 1) {
		if listed("restart reload", words[0]) && (strings.Contains(name, "/") || mentions(name, ".js .cjs .mjs .yml .yaml")) {
			c.askOpaque(ReasonCode, "It starts whatever "+shown(name)+" describes.")
		}
	}
}

func service(c *call) {
	if len(c.args) == 1 && listed("--status-all -l --list", c.args[0]) {
		return
	}
	initScript(c, at(c.args, 0), after(c.args, 1))
}

func initScript(c *call, name string, args []string) {
	c.needs(ProfileTrusted)
	switch verb := at(args, 0); {
	case len(args) != 1 || !isName(strings.ReplaceAll(name, "@", "_")):
		c.unrecognised()
	case verb != "status" && verb != "configtest":
		c.serviceVerb(name, verb, true)
	}
}

func supervisorctl(c *call) {
	words := c.parse("-f").operands
	switch verb := at(words, 0); {
	case listed("status pid tail avail version maintail", verb):
	case listed("start restart stop", verb) && len(words) > 1:
		for _, name := range words[1:] {
			c.serviceVerb(name, verb, false)
		}
	default:
		c.changes(ReasonStartup)
	}
}

func journalctl(c *call) {
	a := c.parse(`-u|--unit= --user-unit= -t|--identifier= -T|--exclude-identifier= -p|--priority= --facility= -g|--grep= --case-sensitive?
		-S|--since= -U|--until= -c|--cursor= --after-cursor= --show-cursor -b|--boot? -k|--dmesg -n|--lines? -r|--reverse -f|--follow -e|--pager-end
		-x|--catalog -a|--all -l|--full --no-full -q|--quiet -m|--merge -o|--output= --output-fields= --utc -W|--no-hostname --no-pager --no-tail
		--system --user --namespace= -D|--directory= -i|--file= --root= -M|--machine= -I --invocation= -N|--fields -F|--field= --truncate-newline
		--list-boots --list-invocations --disk-usage --verify --header --list-catalog --vacuum-size= --vacuum-time= --vacuum-files= --rotate --flush --sync
		--cursor-file> --setup-keys!system --update-catalog!system --relinquish-var!system` + gnu + numeric)
	switch vacuums := a.has("--vacuum-size --vacuum-time --vacuum-files"); {
	case vacuums && a.has("-D -i --root -M"):
		c.changes(ReasonDelete)
	case vacuums:
		c.routineOpaque()
	case a.has("--rotate --flush --sync"):
		c.changes(ReasonSystem)
	}
	if a.has("-M") {
		c.needs(ProfileQuery)
	}
}

func crontab(c *call) {
	a := c.parse("-l -u= -r -e -i")
	if a.has("-l") && !a.has("-r -e") && len(a.operands) == 0 {
		return
	}
	if c.stdin.marked {
		c.forbid(holdsMarker)
	}
	c.ask(ReasonStartup)
	c.readAll(a.operands)
	c.effects().Crontabs = appendNew(c.effects().Crontabs, a.value("-u"))
}

func logrotate(c *call) {
	a := c.parse("-d|--debug -v|--verbose -f|--force -s|--state=")
	c.readAll(a.operands)
	if !a.has("-d") {
		c.askOpaque(ReasonDelete, "Rotating logs drops the oldest ones and runs their scripts.")
	}
}

func systemdAnalyze(c *call) {
	words := c.parse("--no-pager --system --user --order --require --iterations= --offline= --json= --man=").operands
	if at(words, 0) == "cat-config" {
		for _, file := range words[1:] {
			c.read("/etc", file)
		}
		return
	}
	verbs{reads: "$ time blame critical-chain plot dot dump verify security calendar timestamp timespan unit-paths unit-files exit-status syscall-filter capability"}.judge(c, words)
}
