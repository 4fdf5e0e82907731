package sdk

import "github.com/pipe-chatops/pipe/sdk/wire"

// Reply is a handler's answer.
type Reply struct {
	// Text goes to the model from a tool, and otherwise to the person as
	// Markdown. Server output belongs in Verbatim, or passes through Escape.
	Text string
	// Verbatim follows Text and is never read as markup.
	Verbatim string
	// Files and Buttons go to the person, also from a tool.
	Files   []File
	Buttons []Button

	// Outcome, as returned by Call.Do or found in Call.Resume, is reported by the core.
	Outcome *Outcome
	// State matters only if the call met a Pending plan. Without it, the
	// settled outcome stands as the reply. With it, up to 1 MiB, the handler
	// is called again with the same arguments and with Call.Resume, possibly
	// in a new process.
	State []byte

	// URLs may be fetched unasked from now on. It needs Grants.Search.
	URLs []string
	// Findings, from a section of PageAudit, count towards the score.
	Findings []Finding
}

// File is a picture or document for the person. A MIME type such as
// "image/png" shows it as a picture.
type File struct {
	Name string
	MIME string
	Data []byte
}

// Button runs a slash command as whoever presses it.
type Button struct {
	Label string
	// Command is a command line without its slash, as in "vulns --all". A
	// plugin that does not ship with Pipe can name only its own commands.
	Command string
}

// Severity weighs a Finding.
type Severity string

// The severities.
const (
	High   Severity = "high"
	Medium Severity = "medium"
	Low    Severity = "low"
)

// Finding is one weakness in the security audit. Its fields are plain text.
type Finding struct {
	Severity Severity
	Title    string
	Detail   string
	// Fix says what to do about it.
	Fix string
}

func (r Reply) encode() *wire.Reply {
	reply := &wire.Reply{
		Text: valid(r.Text), Verbatim: valid(r.Verbatim),
		Files: encodeFiles(r.Files), Buttons: encodeButtons(r.Buttons), State: r.State,
	}
	for _, url := range r.URLs {
		reply.Urls = append(reply.Urls, valid(url))
	}
	for _, f := range r.Findings {
		reply.Findings = append(reply.Findings, &wire.Finding{
			Severity: string(f.Severity), Title: valid(f.Title), Detail: valid(f.Detail), Fix: valid(f.Fix),
		})
	}
	if r.Outcome != nil {
		reply.Outcome = r.Outcome.request
		if reply.Outcome == 0 {
			// The core never saw the plan, so it has nothing to report.
			reply.Error = valid(r.Outcome.Message)
		}
	}
	return reply
}

func encodeFiles(files []File) []*wire.File {
	var encoded []*wire.File
	for _, f := range files {
		encoded = append(encoded, &wire.File{Name: valid(f.Name), Mime: f.MIME, Data: f.Data})
	}
	return encoded
}

func encodeButtons(buttons []Button) []*wire.Button {
	var encoded []*wire.Button
	for _, b := range buttons {
		encoded = append(encoded, &wire.Button{Label: valid(b.Label), Command: valid(b.Command)})
	}
	return encoded
}
