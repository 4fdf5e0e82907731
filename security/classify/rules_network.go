package classify

import (
	"slices"
	"strings"
)

func networkRules() family {
	return family{
		"ss": query(ProfileTrusted, `-t|--tcp -u|--udp -x|--unix -w|--raw -S -d -l|--listening -a|--all -n|--numeric -r|--resolve -p|--processes -e|--extended
			-i|--info -m|--memory -o|--options -s|--summary -H|--no-header -O|--oneline -4|--ipv4 -6|--ipv6 -0 -Z -T -Q|--no-queues
			-N|--net= --tos --cgroup -M|--mptcp -f|--family= -A|--query= -K|--kill!outage -D|--diag>`+gnu),
		"netstat":              harmless(ProfileTrusted),
		"ipcalc":               harmless(ProfileRead),
		"ip":                   {judge: ip, profile: ProfileQuery},
		"bridge":               networkVerbs("-s -d -j -p", "link:$ link:show fdb:$ fdb:show vlan:$ vlan:show mdb:show"),
		"tc":                   networkVerbs("-s -d -j -p -g -r", "*:$ *:show *:list *:ls"),
		"brctl":                networkVerbs("", "show showmacs showstp"),
		"ifconfig":             routingVerbs("-a -s -v", "$ *:$", "*:up:$ *:down:$ *:mtu:*:$"),
		"route":                {judge: route, profile: ProfileQuery},
		"arp":                  networkVerbs("-a -n -e -v -i=", "$ *:$"),
		"ethtool":              networkVerbs("-i|--driver -S|--statistics -k|--show-features -g|--show-ring -a|--show-pause -c|--show-coalesce -l|--show-channels -m|--module-info -P -T", "*:$"),
		"networkctl":           networkVerbs("--no-pager --no-legend -a|--all -l|--full -s -n|--lines= --json=", "$ list status lldp"),
		"netplan":              {judge: netplan, profile: ProfileQuery},
		"resolvectl":           networkVerbs("--no-pager -t|--type= -4 -6", "$ status query statistics dns:$ dns:*:$ domain:$ domain:*:$"),
		"ifup ifdown dhclient": networkVerbs("", ""),
		"systemd-resolve":      lister(ProfileQuery, "--status --statistics --no-pager", "--status --statistics", ReasonSystem),
		"nmcli": networkVerbs("-t|--terse -p|--pretty -f|--fields= -g|--get-values= --active -s|--show-secrets!secret",
			`$ general:$ general:status g:$ device:$ device:status device:show dev:$ dev:status dev:show d:$ connection:$ connection:show con:$ con:show c:$ c:show
			dev:wifi:$ dev:wifi:list device:wifi:$ device:wifi:list networking:$ networking:connectivity radio:$`),
		"conntrack":                        lister(ProfileTrusted, "-L|--dump -C|--count -S|--stats -n -p|--proto= -s|--src= -d|--dst= -f= -o= --dport= --sport= --state=", "-L -C -S", ReasonAccess),
		"ipvsadm":                          lister(ProfileTrusted, "-L|-l|--list -n|--numeric -c --stats --rate", "-L", ReasonOutage),
		"iw":                               networkVerbs("", "dev:$ list:$ dev:*:link:$ dev:*:info:$ reg:get:$"),
		"vnstat":                           query(ProfileQuery, "-d -h -m -y -t -5 -s -i= --json --oneline"),
		"nstat":                            query(ProfileQuery, "-a -s -z -j"),
		"ping ping6":                       query(ProfileQuery, "-c= -i= -W= -w= -s= -t= -I= -M= -4 -6 -n -q -v -A -R -U -D -O -Q= -f!egress -p=!egress"),
		"traceroute traceroute6 tracepath": query(ProfileTrusted, "-n -I -T -U -A -F -4 -6 -b -l= -s= -z= -N= -m= -p= -q= -w= -f= -i="),
		"mtr":                              query(ProfileTrusted, "-r|--report -w|--report-wide -n|--no-dns -b|--show-ips -z|--aslookup -s= -T|--tcp -u|--udp -4 -6 -j|--json -c|--report-cycles= -P|--port= -i= -m="),
		"dig drill delv":                   query(ProfileQuery, "-x= -t= -c= -b= -q= -4 -6 -v -r -f<!egress -p=!egress -k=!secret"),
		"host":                             query(ProfileQuery, "-t= -a -v -4 -6 -W= -R= -r -T -C"),
		"nslookup":                         {judge: nslookup, profile: ProfileQuery},
		"whois":                            query(ProfileQuery, "-H -h=!egress"),
		"nc ncat netcat":                   {judge: netcat, profile: ProfileQuery},
		"ssh":                              {judge: ssh},
		"rsync":                            {judge: rsync},
		"scp sftp ftp lftp tftp telnet socat nmap masscan ssh-keyscan mail mailx mutt sendmail msmtp ngrok cloudflared iperf3 ab wrk": {judge: sends},
		"tcpdump tshark": {judge: func(c *call) { c.askOpaque(ReasonSecret, "It captures traffic, which can hold credentials.") }},
		"wg": verbs{
			reads: "$ show:$ show:*:$ show:*:peers show:*:endpoints show:*:latest-handshakes show:*:transfer show:*:allowed-ips show:*:public-key show:*:listen-port",
			asks:  map[Reason]string{ReasonSecret: "show showconf genkey genpsk"}, otherwise: ReasonAccess,
		}.rule(ProfileTrusted),
		"wg-quick openvpn": asks(ReasonAccess),
		"tailscale":        verbs{options: "--json -4 -6", reads: "status ip version netcheck", otherwise: ReasonAccess}.rule(ProfileQuery),
	}
}

func nslookup(c *call) {
	a := c.parse("-type|-query|-q|-querytype? -timeout? -retry? -debug -vc" + oneDash)
	if c.hasInput() || len(a.operands) == 0 {
		c.ask(ReasonEgress)
	}
}

func netcat(c *call) {
	c.stdout = stream{foreign: true}
	a := c.parse("-z -v -n -u -4 -6 -w= -l!egress -p=!egress -e|-c=!code")
	if c.contact(at(a.operands, 0)); !a.has("-z") {
		c.changes(ReasonEgress)
	}
}

func ssh(c *call) {
	if slices.Equal(c.args, []string{"-V"}) {
		return
	}
	sends(c)
	remote := call{judge: c.elsewhere()}
	command := strings.Join(after(parseArguments("-i= -p= -l= -o= -F= -J= -L= -R= -D= -b= -c= -E= -S= -W="+ordered, c.args).operands, 1), " ")
	if command == "" {
		command = "sh" // the login shell reads the input
	}
	remote.nested(strings.TrimPrefix(command, "-- "), state{dir: unknown})
	c.adoptRefusal(remote.judge)
}

// sends is the rule for programs whose job is to reach other machines.
func sends(c *call) {
	c.changes(ReasonEgress)
	c.checkMentionedSecrets()
}

func rsync(c *call) {
	if slices.ContainsFunc(c.args, func(arg string) bool { return strings.Contains(arg, ":") }) {
		sends(c)
		return
	}
	c.askOpaque(ReasonDelete, "It can overwrite and delete many files without a backup.")
	c.checkMentionedSecrets()
}
