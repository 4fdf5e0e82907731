package webhook

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/pipe-chatops/pipe/bot/internal/inbox"
)

// parser reads one sender's format. It fills in an alert's key, level and text.
type parser func(header http.Header, body []byte) ([]inbox.Alert, error)

func parserFor(source string) parser {
	return map[string]parser{
		"alertmanager": alertmanager, "grafana": grafana, "uptime-kuma": uptimeKuma, "github": github, "generic": generic,
	}[source]
}

type prometheusAlerts struct {
	Status text
	Alerts []struct {
		Status, Fingerprint text
		Labels, Annotations map[string]text
	}
}

func alertmanager(_ http.Header, body []byte) ([]inbox.Alert, error) {
	group, err := decode[prometheusAlerts](body)
	if err != nil {
		return nil, err
	}
	if group.Alerts == nil {
		return nil, errors.New(`it has no "alerts" list`)
	}
	var alerts []inbox.Alert
	for _, a := range group.Alerts {
		name := join(" on ", cmp.Or(a.Labels["alertname"], "Unnamed alert"), cmp.Or(a.Labels["instance"], a.Labels["job"]))
		alerts = append(alerts, inbox.Alert{
			// fmt prints a map in the order of its keys.
			Key:   cmp.Or(string(a.Fingerprint), fmt.Sprintf("%q", a.Labels)),
			Level: level(a.Labels["severity"]), Resolved: cmp.Or(a.Status, group.Status).word() == "resolved",
			Title: join(": ", text(name), a.Annotations["summary"]), Detail: string(cmp.Or(a.Annotations["description"], a.Annotations["message"])),
		})
	}
	return alerts, nil
}

func grafana(header http.Header, body []byte) ([]inbox.Alert, error) {
	legacy, err := decode[struct {
		prometheusAlerts
		RuleName, Title, State, Message text
		Tags                            map[string]text
	}](body)
	name := cmp.Or(legacy.RuleName, legacy.Title)
	switch {
	case err != nil:
		return nil, err
	case len(legacy.Alerts) > 0:
		return alertmanager(header, body)
	case name == "":
		return nil, errors.New(`it has neither an "alerts" list nor a "ruleName"`)
	case legacy.State.word() == "pending" || legacy.State.word() == "paused":
		return nil, nil
	}
	return []inbox.Alert{{
		Key: string(name), Level: level(legacy.Tags["severity"]), Resolved: legacy.State.word() == "ok",
		Title: string(name), Detail: string(legacy.Message),
	}}, nil
}

func uptimeKuma(_ http.Header, body []byte) ([]inbox.Alert, error) {
	report, err := decode[struct {
		Msg       text
		Heartbeat *struct{ Status, Msg text }
		Monitor   struct{ ID, Name, URL text }
	}](body)
	switch {
	case err != nil:
		return nil, err
	case report.Heartbeat == nil && report.Msg == "":
		return nil, errors.New(`it has neither a "heartbeat" nor a "msg"`)
	case report.Heartbeat == nil: // A test, or a certificate's warning.
		return []inbox.Alert{{Key: string(report.Msg), Level: inbox.Warning, Title: string(report.Msg), OneShot: true}}, nil
	}
	name := cmp.Or(report.Monitor.Name, report.Monitor.URL, "A monitor")
	alert := inbox.Alert{
		Key: string(cmp.Or(report.Monitor.ID, name)), Level: inbox.Critical,
		Detail: join("\n", cmp.Or(report.Heartbeat.Msg, report.Msg), report.Monitor.URL),
	}
	switch report.Heartbeat.Status {
	case "0":
		alert.Title = string(name) + " is down"
	case "1":
		alert.Title, alert.Resolved = string(name)+" is up", true
	case "2", "3": // Pending, and maintenance.
		return nil, nil
	default:
		return nil, errors.New(`"heartbeat.status" must be 0, 1, 2 or 3`)
	}
	return []inbox.Alert{alert}, nil
}

// github reads finished workflow runs and deployments, and ignores other events.
func github(_ http.Header, body []byte) ([]inbox.Alert, error) {
	event, err := decode[struct {
		Action     text
		Repository struct {
			Name text `json:"full_name"`
		}
		Run *struct {
			Name, Conclusion text
			Branch           text `json:"head_branch"`
			URL              text `json:"html_url"`
		} `json:"workflow_run"`
		Status *struct {
			State, Environment, Description text
		} `json:"deployment_status"`
		Deployment struct{ Environment text }
	}](body)
	var alert inbox.Alert
	var result text
	// A deployment's event carries its workflow run too, so it is looked for first.
	switch repository := event.Repository.Name; {
	case err != nil:
		return nil, err
	case event.Status != nil:
		alert = inbox.Alert{Level: inbox.Critical, Detail: string(event.Status.Description)}
		alert.Key = join(" to ", "Deployment of "+repository, cmp.Or(event.Status.Environment, event.Deployment.Environment))
		result = event.Status.State
	case event.Run != nil && event.Action == "completed":
		alert = inbox.Alert{Level: inbox.Warning, Detail: string(event.Run.URL)}
		alert.Key = join(" on ", "Workflow "+event.Run.Name+" of "+repository, event.Run.Branch)
		result = event.Run.Conclusion
	}
	if !slices.Contains([]text{"success", "failure", "error", "timed_out", "startup_failure"}, result) {
		return nil, nil
	}
	alert.Title, alert.Resolved = alert.Key+": "+string(result), result == "success"
	return []inbox.Alert{alert}, nil
}

func generic(_ http.Header, body []byte) ([]inbox.Alert, error) {
	event, err := decode[struct{ Name, Title, Message, Severity, Status text }](body)
	title := cmp.Or(event.Title, event.Name, event.Message)
	if err != nil || title.word() == "" {
		return nil, cmp.Or(err, errors.New(`it needs a "title", a "name" or a "message"`))
	}
	alert := inbox.Alert{
		Key: string(cmp.Or(event.Name, title)), Level: level(event.Severity), Title: string(title),
		Resolved: slices.Contains([]string{"resolved", "ok", "up", "success", "recovered"}, event.Status.word()),
	}
	if alert.Resolved && event.Title == "" && event.Name != "" {
		alert.Title = "" // so that it ends under the title that it fired with
	}
	if event.Message != title {
		alert.Detail = string(event.Message)
	}
	return []inbox.Alert{alert}, nil
}
