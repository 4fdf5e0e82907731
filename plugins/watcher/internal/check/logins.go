package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/alarm"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	failureWindow = 10 * time.Minute
	// learnLogins is how far back the first round looks for who usually logs in.
	learnLogins   = 30 * show.Day
	maxLoginsKept = 500
)

func (r round) logins(ctx context.Context) ([]alarm.Condition, error) {
	learning := r.state.Logins == nil
	// After a gap, the log-ins made during it still count.
	window := max(failureWindow, min(r.Now.Sub(r.state.Ran["logins"]), learnLogins))
	log, err := server.QueryLogins.Ask(ctx, r.Call, server.Since{Since: r.Now.Add(-window)})
	if err != nil {
		return nil, err
	}
	if learning {
		r.state.Logins = map[string]time.Time{}
	}
	conditions := r.guessing(log.Failures, window)
	handled := r.state.LastLogin
	for _, login := range log.Accepted {
		if !login.At.After(handled) {
			continue
		}
		pair := login.User + "@" + network(login.Address)
		_, known := r.state.Logins[pair]
		r.state.Logins[pair], r.state.LastLogin = login.At, login.At
		c := alarm.Condition{Kind: "login", Subject: pair, Event: true}
		when := login.At.In(r.Call.Location).Format("Jan 2 15:04")
		guessable := login.Method == "password" || strings.HasPrefix(login.Method, "keyboard-interactive")
		switch {
		case learning:
			continue
		case guessable && login.FailuresBefore >= r.Settings.SSHFailuresBeforeLogin:
			c.Level, c.Title, c.Cooldown = sdk.Critical, "The password of "+login.User+" may have been guessed", failureWindow
			c.Detail = fmt.Sprintf("%s logged in with it on %s, after %s.%s", login.Address, when, show.Count(login.FailuresBefore, "failure"), unexplained)
		case !known:
			c.Level, c.Title = sdk.Warning, login.User+" logged in from a new address, "+login.Address
			c.Detail = "It was on " + when + ", by " + login.Method + "."
		default:
			continue
		}
		conditions = append(conditions, c)
	}
	r.forgetOldestLogins()
	// Of two events about one pair only the first is sent.
	slices.SortStableFunc(conditions, func(a, b alarm.Condition) int { return cmp.Compare(alarm.Rank(b.Level), alarm.Rank(a.Level)) })
	return conditions, nil
}

func (r round) guessing(failures map[string]int, window time.Duration) []alarm.Condition {
	total := 0
	for _, n := range failures {
		total += n
	}
	rate, limit := float64(total)*failureWindow.Seconds()/window.Seconds(), float64(r.Settings.SSHFailures)
	if rate < limit/2 {
		return nil
	}
	addresses := slices.SortedFunc(maps.Keys(failures), func(a, b string) int { return cmp.Or(failures[b]-failures[a], cmp.Compare(a, b)) })
	for i, address := range addresses {
		addresses[i] = fmt.Sprintf("%s (%d)", address, failures[address])
	}
	return []alarm.Condition{{
		Kind: "ssh", Subject: "failures", Level: sdk.Warning, Fading: rate < limit, Over: "The failed SSH log-ins have died down",
		Title:  fmt.Sprintf("%d SSH log-ins failed in %s", total, show.Span(window)),
		Detail: "They came from " + show.List(addresses, 3) + ".",
	}}
}

// network stands for an IPv6 address by its /64, within which devices wander.
func network(address string) string {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Is6() {
		return netip.PrefixFrom(ip, 64).Masked().String()
	}
	return address
}

func (r round) forgetOldestLogins() {
	known := r.state.Logins
	pairs := slices.SortedFunc(maps.Keys(known), func(a, b string) int { return known[b].Compare(known[a]) })
	for _, pair := range pairs[min(len(pairs), maxLoginsKept):] {
		delete(known, pair)
	}
}
