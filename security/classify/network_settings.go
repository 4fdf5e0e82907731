package classify

import (
	"slices"
	"strings"
)

const cutsOff = "It can change the server's network settings, and cut it off."

// networkVerbs is a program that changes network settings, except with the verbs in reads.
func networkVerbs(options, reads string) rule { return routingVerbs(options, reads, "") }

// routingVerbs is networkVerbs for a program whose verbs in routing change only
// what Effects.Routing covers.
func routingVerbs(options, reads, routing string) rule {
	return rule{profile: ProfileQuery, judge: func(c *call) {
		a := parseArguments(options, c.args)
		if known := len(a.strangers) == 0; known && longestPhrase(reads, a.operands) > 0 {
			c.parse(options)
		} else {
			c.changesNetwork(known && longestPhrase(routing, a.operands) > 0)
		}
	}}
}

// changesNetwork asks. A container's link is not routing that anyone could put back.
func (c *call) changesNetwork(onlyRouting bool) {
	if onlyRouting && !slices.ContainsFunc(c.args, func(arg string) bool { return strings.HasPrefix(arg, "veth") }) {
		c.note(Confirm, ReasonOutage, cutsOff)
		c.effects().Routing = true
		return
	}
	c.askOpaque(ReasonOutage, cutsOff)
	c.effects().Network = true
}

// route has two words that look like clusters of its options, and are not.
func route(c *call) {
	if anyListed("add del delete", c.args) {
		c.args = slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool { return listed("-net -host", arg) })
	}
	routingVerbs("-n -e -v -4 -6 -A=", "$", "add del delete").judge(c)
}

func netplan(c *call) {
	if at(c.args, 0) == "get" {
		c.ask(ReasonSecret) // Wi-Fi passwords and WireGuard keys
		return
	}
	networkVerbs("--all", "status info").judge(c)
}

func ip(c *call) {
	a := c.parse(`-4 -6 -0 -s|-stats|-statistics|--stats|--statistics -d|-details|--details -br|-brief|--brief -o|-oneline|--oneline -j|-json|--json
		-p|-pretty|--pretty -c|-color|--color? -h|-human|--human -r|-resolve -t -ts -V -N -f|-family= -n|-netns=` + oneDash + ordered)
	object, verb := at(a.operands, 0), at(a.operands, 1)
	switch {
	case object == "netns" && verb == "exec":
		c.changes(ReasonContainer)
		c.program(after(a.operands, 3), c.st)
	case strings.HasPrefix(object, "x"):
		c.askOpaque(ReasonSecret, "IPsec state holds keys.")
	case verb == "" || listed("show sho sh list lst ls l get help identify pids", verb):
	case verb == "s" && listed("a addr address r ro route n neigh ru rule", object): // for a link, "s" means set
	default:
		c.changesNetwork(len(a.strangers) == 0 && !a.has("-n -f -0") && ipRoutes(object, verb, after(a.operands, 2)))
	}
}

// ipRoutes reports whether ip changes only what Effects.Routing covers.
func ipRoutes(object, verb string, rest []string) bool {
	edits := listed("a add d del delete replace change append prepend flush", verb)
	switch {
	case listed("a addr address", object):
		return edits && !anyListed("valid_lft preferred_lft", rest)
	case listed("r ro route", object):
		return edits && !anyListed("local broadcast anycast multicast 255 proto protocol expires nhid", rest)
	case listed("ru rule", object):
		return edits
	case !listed("l link", object) || !listed("s set", verb):
		return false
	case at(rest, 0) == "dev":
		rest = rest[1:]
	}
	return longestPhrase("*:up:$ *:down:$ *:mtu:*:$ *:up:mtu:*:$ *:mtu:*:up:$", rest) > 0
}
