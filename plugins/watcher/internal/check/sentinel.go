package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/alarm"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/history"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

const unexplained = " If nobody you know did this, treat the server as broken into."

// suspicion is a change that is an event unless its file's origin explains it.
type suspicion struct {
	alarm.Condition
	file string
}

// changed compares facts with the last round's, and learns them the first time.
func (r round) changed(category history.Category, facts map[string]string) []history.Change {
	if r.state.Guarded == nil {
		r.state.Guarded = history.Facts{}
	}
	changes := history.Diff(r.state.Guarded, history.Facts{category: facts})
	r.state.Guarded[category] = facts
	return changes
}

// events drops what Pipe or a package did. If that cannot be told, all stand.
func (r round) events(ctx context.Context, suspicions []suspicion) []alarm.Condition {
	if len(suspicions) == 0 {
		return nil
	}
	var files []string
	for _, s := range suspicions {
		files = append(files, s.file)
	}
	slices.Sort(files)
	origins, _ := server.QueryOrigins.Ask(ctx, r.Call, server.Paths{Paths: slices.Compact(files)})
	var events []alarm.Condition
	for _, s := range suspicions {
		if s.Event = true; origins[s.file] == server.OriginUnknown {
			events = append(events, s.Condition)
		}
	}
	return events
}

func (r round) accounts(ctx context.Context) ([]alarm.Condition, error) {
	accounts, err := r.Accounts()
	if err != nil {
		return nil, err
	}
	byName, hidden := map[string]server.Account{}, []string(nil)
	for _, account := range accounts {
		if byName[account.Name] = account; account.KeysHidden {
			hidden = append(hidden, account.Name)
		}
	}
	var suspicions []suspicion
	for _, change := range r.changed(history.Accounts, history.AccountFacts(accounts)) {
		suspicions = append(suspicions, accountSuspicion(change, byName[change.Name]))
	}
	for _, change := range r.changed(history.Keys, history.KeyFacts(accounts)) {
		user, fingerprint, _ := strings.Cut(change.Name, " ")
		keys := byName[user].Keys
		i := slices.IndexFunc(keys, func(key server.Key) bool { return key.Fingerprint == fingerprint })
		// Keys that were hidden until now are not new.
		if change.Before == "" && i >= 0 && !slices.Contains(r.state.HiddenKeys, user) {
			suspicions = append(suspicions, suspicion{file: keys[i].File, Condition: alarm.Condition{
				Kind: "key", Subject: change.Name, Level: sdk.Critical, Title: "A new SSH key opens the account " + user,
				Detail: fmt.Sprintf("%s (%s) is in %s.%s", fingerprint, change.After, keys[i].File, unexplained),
			}})
		}
	}
	r.state.HiddenKeys = hidden
	conditions := r.events(ctx, suspicions)
	if len(hidden) > 0 {
		conditions = append(conditions, alarm.Condition{
			Kind: "check", Subject: "keys", Level: sdk.Info, Over: "Pipe watches every account's SSH keys again",
			Title: "Pipe cannot watch the SSH keys of " + show.List(hidden, 5), Detail: "It takes root to read them.",
		})
	}
	return conditions, nil
}

func accountSuspicion(change history.Change, account server.Account) suspicion {
	c := alarm.Condition{Kind: "account", Subject: change.Name, Level: sdk.Warning, Detail: "It has " + change.After + "."}
	switch {
	case change.After == "":
		c.Title, c.Detail = "The account "+change.Name+" was removed", "It had "+change.Before+"."
	case account.UID == 0 && !strings.HasPrefix(change.Before, "uid 0,"):
		c.Title, c.Level, c.Detail = "The account "+change.Name+" now has root's uid 0", sdk.Critical, c.Detail+unexplained
	case change.Before != "":
		c.Title, c.Detail = "The account "+change.Name+" was changed", c.Detail+" It had "+change.Before+"."
	case account.CanLogIn || len(account.Groups) > 0:
		c.Title = "There is a new account, " + change.Name
	default:
		c.Title, c.Level = "There is a new service account, "+change.Name, sdk.Info
	}
	return suspicion{Condition: c, file: "/etc/passwd"}
}

func (r round) setuid(ctx context.Context) ([]alarm.Condition, error) {
	programs, err := r.Setuid()
	if err != nil {
		return nil, err
	}
	var suspicions []suspicion
	for _, change := range r.changed(history.Setuid, history.SetuidFacts(programs)) {
		if change.Before == "" {
			suspicions = append(suspicions, suspicion{file: change.Name, Condition: alarm.Condition{
				Kind: "setuid", Subject: change.Name, Level: sdk.Critical, Title: "There is a new setuid program, " + change.Name,
				// In a crowded directory, the bounded search may lose a file and find it again.
				Cooldown: show.Day,
				Detail:   "Whoever runs it gets its owner's rights, and no package installed it that way." + unexplained,
			}})
		}
	}
	return r.events(ctx, suspicions), nil
}

func (r round) configs(ctx context.Context) ([]alarm.Condition, error) {
	configs, err := r.Configs()
	if err != nil {
		return nil, err
	}
	var suspicions []suspicion
	for _, change := range r.changed(history.Access, history.ConfigFacts(configs, history.Access)) {
		c := alarm.Condition{
			Kind: "config", Subject: change.Name, Level: sdk.Warning, Title: change.Name + " was " + change.Verb(),
			Detail: "It decides who gets in or becomes root, and neither Pipe nor a package did this.",
		}
		if change.Name == "/etc/ld.so.preload" && change.After != "" {
			c.Level, c.Detail = sdk.Critical, "It loads code into every program, which is how rootkits hide."+unexplained
		}
		suspicions = append(suspicions, suspicion{Condition: c, file: change.Name})
	}
	return r.events(ctx, suspicions), nil
}
