package classify

import (
	"slices"
	"strings"
)

func systemRules() family {
	return family{
		"uptime free vmstat nproc arch uname lscpu lsmem lsipc lsusb lsmod lsb_release getconf locale hostid tty": harmless(ProfileQuery),
		"iostat mpstat ipcs pgrep pidof pstree modinfo getenforce sestatus aa-status apparmor_status numastat":    harmless(ProfileQuery),
		"lsns lslocks pwdx pmap": harmless(ProfileTrusted),
		"ps":                     {judge: ps, profile: ProfileTrusted}, // confined, its wchan and exe columns are blank
		"top":                    query(ProfileQuery, "-b -c -H -i -S -1 -n= -d= -p= -o= -u= -U= -w? -e= -E="),
		"pidstat":                query(ProfileQuery, "-d -r -u -w -t -l -h -s -v -I -R -U? -T= -p= -C= -G= --human"),
		"iotop":                  query(ProfileTrusted, "-b|--batch -o|--only -P|--processes -a|--accumulated -k|--kilobytes -t|--time -q|--quiet -n|--iter= -d|--delay= -p|--pid= -u|--user="),
		"slabtop":                query(ProfileQuery, "-o|--once -s|--sort="),
		"smem":                   query(ProfileTrusted, "-r -k -t -u -w -p -s= -c= -P="),
		"sar":                    query(ProfileQuery, "-A -b -B -d -p -q -r -S -u -v -w -W -h -F -H -y -t -z -I -m= -i= -n= -P= -s= -e= -f= --human"+numeric),
		"lsof":                   {judge: lsof, profile: ProfileTrusted},
		"fuser":                  query(ProfileTrusted, "-v|--verbose -m|--mount -u|--user -a -s -n|--namespace= -4 -6 -k|--kill!process"),
		"numactl":                getter(ProfileQuery, "-H|--hardware -s|--show", 0, ReasonProcess),
		"dockerd containerd runc kubelet traefik prometheus": asks(ReasonProcess),
		"date":     {judge: date},
		"hostname": getter(ProfileQuery, "-f|--fqdn|--long -s|--short -d|--domain -i|--ip-address -I|--all-ip-addresses -A|--all-fqdns -a", 0, ReasonSystem),
		"dmesg": query(ProfileQuery, `-T|--ctime -H|--human -k|--kernel -u -x|--decode -t|--notime -e|--reltime -r|--raw -d -S -w|--follow -W -P|--nopager -J|--json
			-L|--color? -l|--level= -f|--facility= --since= --until= --time-format= -c|--read-clear!delete -C|--clear!delete -n=!system -D!system -E!system`+gnu),
		"sysctl":                              {judge: sysctl, profile: ProfileTrusted},
		"printenv":                            {judge: printenv},
		"kill":                                {judge: kill},
		"pkill killall killall5 skill renice": asks(ReasonProcess),
		"modprobe insmod rmmod depmod setenforce setsebool restorecon update-grub grub-install update-initramfs dracut": asks(ReasonSystem),
		"update-ca-certificates dpkg-reconfigure locale-gen ntpdate do-release-upgrade":                                 asks(ReasonSystem),
		"ldconfig":    lister(ProfileRead, "-p|--print-cache", "-p", ReasonSystem),
		"semanage":    lister(ProfileTrusted, "-l|--list -n|--noheading -C|--locallist", "-l", ReasonSystem),
		"getsebool":   harmless(ProfileQuery),
		"auditctl":    lister(ProfileTrusted, "-l -s", "-l -s", ReasonSystem),
		"ausearch":    query(ProfileQuery, "-m= -ts= -te= -k= -ua= -ui= -p= -c= -f= -x= -sv= -i --raw --start= --end="+oneDash),
		"aureport":    query(ProfileQuery, "-au|--auth -l|--login -a|--avc -x|--executable -u|--user -f|--file -k|--key -e|--event -m|--mods -n|--anomaly -i|--interpret -ts|--start= -te|--end= --summary --failed --success"+oneDash),
		"chronyc":     verbs{options: "-n -N -v -c -a", reads: "tracking:$ sources:$ sourcestats:$ activity:$ ntpdata:$ serverstats:$ clients:$ selectdata:$", otherwise: ReasonSystem}.rule(ProfileTrusted),
		"ntpq":        {judge: ntpq, profile: ProfileQuery},
		"ntpstat":     harmless(ProfileQuery),
		"needrestart": {judge: needrestart, profile: ProfileTrusted},
		"cloud-init":  verbs{options: "--long -l --format=", reads: "status", otherwise: ReasonSystem}.rule(ProfileQuery),
		"tmux":        verbs{reads: "ls:$ list-sessions:$", otherwise: ReasonCode}.rule(ProfileQuery),
		"screen":      lister(ProfileQuery, "-ls|-list"+oneDash, "-ls", ReasonCode),
	}
}

func ntpq(c *call) {
	a := c.parse("-p|--peers -n|--numeric -w|--wide")
	if c.checkHosts(a.operands); !a.has("-p") {
		c.changes(ReasonSystem) // it takes commands from its input
	}
}

func ps(c *call) { c.checkProcessListing(c.args) }

// checkProcessListing judges the arguments of ps, which shows each process's
// environment when given BSD's "e".
func (c *call) checkProcessListing(args []string) {
	valued := false
	for _, arg := range args {
		bsd := !valued && !strings.HasPrefix(arg, "-")
		flags, _, _ := strings.Cut(arg, "o")
		if bsd && strings.Contains(flags, "e") || strings.Contains(arg, "environ") ||
			!valued && !strings.HasPrefix(arg, "--") && strings.Contains(flags, "e") && strings.Contains(flags, "x") {
			c.askWhy(ReasonSecret, "It prints the environment of processes, which can hold credentials.")
		}
		switch {
		case valued || arg == "":
			valued = false
		case strings.HasPrefix(arg, "--"):
			valued = listed("--sort --format --pid --ppid --user --User --group --cols --width", arg)
		case bsd:
			valued = strings.ContainsAny(arg[len(arg)-1:], "oOkpU")
		default:
			valued = strings.ContainsAny(arg[len(arg)-1:], "oOpCuUgGtq") && arg != "-axu"
		}
	}
}

func lsof(c *call) {
	// -D builds a device cache file; nothing else writes.
	if slices.ContainsFunc(c.args, func(arg string) bool {
		flags, _, _ := strings.Cut(arg, "i")
		flags, _, _ = strings.Cut(flags, "s")
		return strings.HasPrefix(arg, "-") && strings.Contains(flags, "D") || strings.HasPrefix(arg, "+m")
	}) {
		c.unrecognised()
	}
}

func date(c *call) {
	a := c.parse("-u|--utc|--universal -R|--rfc-email -I|--iso-8601? --rfc-3339= -d|--date= -r|--reference= -f|--file< -s|--set=!system" + gnu)
	if slices.ContainsFunc(a.operands, func(operand string) bool { return !strings.HasPrefix(operand, "+") }) {
		c.changes(ReasonSystem)
	}
}

func sysctl(c *call) {
	a := c.parse("-a|-A|--all -n|--values -N|--names -e|--ignore -b -q -r|--pattern= -w|--write!system -p|-f|--load?!system --system!system")
	if slices.ContainsFunc(a.operands, func(operand string) bool { return strings.Contains(operand, "=") }) {
		c.changes(ReasonSystem)
	}
}

func printenv(c *call) {
	if len(c.args) == 0 || !allListed("PATH HOME USER LOGNAME SHELL PWD LANG LC_ALL TERM TZ HOSTNAME NODE_ENV APP_ENV RAILS_ENV PORT JAVA_HOME", c.args) {
		c.askWhy(ReasonSecret, "It prints the environment, which can hold credentials.")
	}
}

func kill(c *call) {
	if first := at(c.args, 0); len(c.args) > 2 || first != "-l" && first != "-L" {
		c.changes(ReasonProcess)
	}
}

func needrestart(c *call) {
	if a := c.parse("-b -k -l -p -r="); !a.has("-b -p") && a.value("-r") != "l" || a.has("-r") && a.value("-r") != "l" {
		c.changes(ReasonOutage)
	}
}
