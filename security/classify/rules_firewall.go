package classify

import (
	"slices"
	"strings"
)

// Listing rules needs CAP_NET_ADMIN, and often a lock file, so these are trusted.
func firewallRules() family {
	return family{
		"iptables iptables-legacy iptables-nft":                firewall("iptables", iptablesReads),
		"ip6tables ip6tables-legacy ip6tables-nft":             firewall("ip6tables", iptablesReads),
		"iptables-save ip6tables-save":                         query(ProfileTrusted, "-c|--counters -t|--table= -f|--file>"),
		"iptables-restore iptables-apply netfilter-persistent": firewall("iptables", nil),
		"ip6tables-restore":                                    firewall("ip6tables", nil),
		"ebtables arptables":                                   lister(ProfileTrusted, "-L|--list -n -v -t= --Lc --Ln", "-L", ReasonAccess),
		"nft":                                                  firewall("nft", nftReads),
		"ufw":                                                  firewall("ufw", onlyVerbs("status show version app:list app:info")),
		"firewall-cmd":                                         firewall("firewalld", firewalldReads),
		"ipset":                                                {judge: ipset, profile: ProfileTrusted},
		"fail2ban-client": verbs{
			options: "-t|--test -d -v -V --with-time", reads: "$ status ping version banned get", otherwise: ReasonAccess,
		}.rule(ProfileQuery),
		"fail2ban-regex": query(ProfileRead, "-v --print-all-matched --print-all-missed --print-no-missed").reading(),
		"cscli":          verbs{options: "-o= -a|--all", reads: "version metrics:$ *:list alerts:inspect", otherwise: ReasonAccess}.rule(ProfileTrusted),
	}
}

func firewall(frontEnd string, reads func(args []string) bool) rule {
	return rule{profile: ProfileTrusted, judge: func(c *call) {
		if reads == nil || !reads(c.args) {
			c.askOpaque(ReasonAccess, "It changes the firewall, which could lock you out or let others in.")
			c.effects().Firewalls = appendNew(c.effects().Firewalls, frontEnd)
		}
	}}
}

func iptablesReads(args []string) bool {
	// iptables refuses a second command beside a check.
	if listed("-C --check", at(args, 0)) && !slices.ContainsFunc(args, func(arg string) bool { return begins(arg, "-M --mod -Z --z") }) {
		return true
	}
	a := parseArguments("-L|--list -S|--list-rules -n|--numeric -v|--verbose -x|--exact --line-numbers|--line -t|--table= -w|--wait? -V", args)
	return a.has("-L -S -V") && len(a.strangers) == 0
}

func onlyVerbs(phrases string) func([]string) bool {
	return func(args []string) bool { return longestPhrase(phrases, args) > 0 }
}

// nftReads allows for nft joining its arguments into a script.
func nftReads(args []string) bool {
	a := parseArguments("-a|--handle -n|--numeric -j|--json -s|--stateless -t|--terse -c|--check -f|--file=", args)
	script := strings.Join(a.operands, " ")
	if a.has("-f") {
		return a.has("-c") && len(a.strangers) == 0 && begins(a.value("-f"), "/etc/nftables /etc/sysconfig/nftables") && !strings.Contains(a.value("-f"), "..")
	}
	return len(a.strangers) == 0 && strings.HasPrefix(script, "list ") && !strings.ContainsAny(script, ";\n{}")
}

func firewalldReads(args []string) bool {
	return len(args) > 0 && !slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !begins(arg, "--list- --get- --query- --info- --zone=") && !listed("-q --quiet --state --zone --permanent --direct --check-config", arg)
	})
}

func ipset(c *call) {
	if a := c.parse("-L -n|-name -t|-terse" + oneDash); at(c.args, 0) != "-L" {
		verbs{reads: "list test save:$", otherwise: ReasonAccess}.judge(c, a.operands)
	}
}
