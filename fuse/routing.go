package fuse

import (
	"context"
	"fmt"

	"github.com/pipe-chatops/pipe/security/classify"
)

// readRouting defines a function that prints links, addresses, routes and
// rules, each as the arguments with which ip would bring it back. It leaves out
// what comes and goes by itself: containers' links, and whatever IPv6 routers
// and routing daemons announce. On-link routes come before those that need them.
const readRouting = `set -f
ip=%q
routing() {
	$ip -o link show | awk '{ sub(/(@.*)?:$/, "", $2); print "link set dev", $2, ($3 ~ /[<,]UP[,>]/ ? "up" : "down"), "mtu", $5 }'
	$ip -o address show | awk '{ sub(/\\.*/, "") } $3 == "inet6" && / dynamic / { next } {
		line = "address replace"
		for (i = 4; $(i - 2) != "scope" && i <= NF; i++) line = line " " $i
		print line (/ noprefixroute / ? " noprefixroute" : "") " dev " $2 ($3 == "inet" && $NF != $2 ? " label " $NF : "") }'
	for family in -4 -6; do
		$ip -o $family route show table all | awk -v family=$family '
			/ table local | expires | nhid / || / proto / && !/ proto (boot|kernel|static|dhcp) / { next }
			{ gsub(/\\/, " "); gsub(/ (dead|linkdown|notify|(rt_)?(offload(_failed)?|trap)|error -?[0-9]+)( |$)/, " "); gsub(/ linkdown/, ""); $1 = $1 }
			/ via / { later = later family " route append " $0 "\n"; next }
			{ print family, "route append", $0 }
			END { printf "%%s", later }'
		$ip $family rule show | awk -v family=$family '{ sub(/:/, ""); gsub(/ \[detached\]/, ""); $1 = $1; print family, "rule add priority", $0 }'
	done 2>/dev/null
}
current() { routing | grep -v ' dev veth'; }
$ip link show >/dev/null || exit
`

// restoreRouting changes only what differs from the reading on its input, so
// what the change left alone is never interrupted. Each step can bring the
// kernel's own routes with it, so the next looks again. A route may also have
// to wait until its source address has been checked for duplicates.
const restoreRouting = `saved=$(cat)
# The lines of $1 that $2 lacks, unless they concern a link that $2 does not have.
beyond() { printf '%s\n--\n%s\n' "$2" "$1" | awk '
	!judging { judging = $0 == "--"; if ($1 == "link") links[$4]; has[$0]; next }
	$0 in has { next }
	{ for (i = 1; i < NF; i++) if ($i == "dev" && !($(i + 1) in links)) next; print }'; }
apply() { while read -r arguments; do $ip $arguments; done; }
for try in 1 2 3 4 5; do
	beyond "$(current)" "$saved" | sed -nE 's/^((-[46] )?[a-z]+) (add|append|replace) /\1 del /p' | sort | apply
	for kind in link address -; do beyond "$saved" "$(current)" | grep "^$kind" | apply; done
	left=$(beyond "$saved" "$(current)"; beyond "$(current)" "$saved")
	[ -n "$left" ] || exit 0
	sleep 1
done 2>/dev/null
printf 'These still differ:\n%s\n' "$left"
exit 1`

func (p *planner) planNetwork(ctx context.Context, effects classify.Effects) {
	if effects.Routing {
		p.guardState(ctx, state{Kind: routing})
	}
	if effects.Network {
		p.gap("its network settings")
		p.warn(unguardedWarning)
	}
}

func (h holder) routing(ctx context.Context) ([]command, error) {
	functions := fmt.Sprintf(readRouting, h.work.privileged("ip"))
	saved, err := h.machine.output(ctx, functions+"current", nil)
	return []command{{Text: functions + restoreRouting, Input: saved, Name: "ip, for the links, addresses and routes that differ"}}, err
}
