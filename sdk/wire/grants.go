package wire

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

func isList(query string) bool {
	return query == "targets" || query == "journal" || query == "directory"
}

func isGrantable(kind string) bool {
	return slices.Contains([]string{
		"command", "read_file", "write_file", "fetch", "clone", "container", "service", "registry", "inspect",
	}, kind)
}

// CheckAction says why the grants do not cover a kind of action, if they do
// not. The query counts for "inspect" only.
func (g *Grants) CheckAction(kind, query string) error {
	switch {
	case kind == "":
		return errors.New("each step of a plan needs exactly one action")
	case !isGrantable(kind):
		return fmt.Errorf("no plugin may ask for %q", kind)
	case kind == "inspect" && strings.HasPrefix(query, "pipe_"):
		return fmt.Errorf("the query %q is the core's own", query)
	case kind == "inspect" && isList(query):
		if !slices.Contains(g.GetLists(), query) {
			return fmt.Errorf("the plugin has no grant for the list %q", query)
		}
	case kind == "service" && !g.GetMcp():
		return errors.New(`the plugin has no grant for "mcp"`)
	case !slices.Contains(g.GetActions(), kind):
		return fmt.Errorf("the plugin has no grant for %q", kind)
	}
	return nil
}

// CheckRequest says why the grants do not cover a request, if they do not.
// A plan passes here: CheckAction judges each of its steps.
func (g *Grants) CheckRequest(r *Request) error {
	switch request := r.GetRequest().(type) {
	case *Request_Plan:
	case *Request_Question:
		if !g.GetModel() {
			return errors.New(`the plugin has no grant for "model"`)
		}
	case *Request_Alert, *Request_Report:
		if !g.GetNotify() {
			return errors.New(`the plugin has no grant for "notify"`)
		}
		if alert := r.GetAlert(); alert != nil {
			return alert.validate()
		}
	default:
		return fmt.Errorf("this Pipe does not know the request %T; update it", request)
	}
	return nil
}

func (a *Alert) validate() error {
	switch {
	case a.GetKey() == "" || len(a.GetKey()) > 300:
		return errors.New("an alert needs a key of at most 300 bytes")
	case a.GetResolved():
		return nil
	case a.GetTitle() == "":
		return fmt.Errorf("alert %q needs a title", a.GetKey())
	case !slices.Contains([]string{"info", "warning", "critical"}, a.GetLevel()):
		return fmt.Errorf("alert %q needs the level info, warning or critical", a.GetKey())
	}
	return nil
}
