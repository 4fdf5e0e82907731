package classify

import "slices"

// Reasons lists every code with which an action can ask or be refused.
func Reasons() []Reason {
	return []Reason{
		ReasonDelete, ReasonAccess, ReasonStartup, ReasonSystem, ReasonCode, ReasonContainer, ReasonPublic, ReasonExpose,
		ReasonEgress, ReasonOutage, ReasonProcess, ReasonReboot, ReasonSecret, ReasonPipe, ReasonRemote, ReasonProtected,
		ReasonRule, ReasonUnknown, ReasonDynamic, ReasonForbidden,
	}
}

// Sentence explains the code in general. A Result's sentence may say more.
func (r Reason) Sentence() string {
	switch r {
	case ReasonRead:
		return "It only reads."
	case ReasonRoutine:
		return "It is routine work."
	case ReasonDelete:
		return "It removes or overwrites data that cannot be brought back."
	case ReasonAccess:
		return "It changes who can get into the server, or what they may do there."
	case ReasonStartup:
		return "It changes something that runs by itself."
	case ReasonSystem:
		return "It changes the system's own files or settings."
	case ReasonCode:
		return "It runs or changes code that Pipe cannot judge."
	case ReasonContainer:
		return "It gives a container a way into the host."
	case ReasonPublic:
		return "It changes what the web server shows to the world."
	case ReasonExpose:
		return "It could publish a directory through the web server."
	case ReasonEgress:
		return "It could send data to another machine."
	case ReasonOutage:
		return "It could take a service down or lock you out."
	case ReasonProcess:
		return "It signals or alters a running process."
	case ReasonReboot:
		return "It restarts or shuts down the server."
	case ReasonSecret:
		return "It touches credentials, which could reach the model or the chat."
	case ReasonPipe:
		return "It touches Pipe's own configuration, data, programs or service."
	case ReasonRemote:
		return "It changes files on another machine, where Pipe takes no backup."
	case ReasonProtected:
		return "It touches something that is marked as protected."
	case ReasonRule:
		return "One of your own rules covers it."
	case ReasonDynamic:
		return "Part of it is only known once it runs."
	case ReasonForbidden:
		return "It could destroy the server, so Pipe never runs it."
	default:
		return "Pipe does not recognise it as a read or as routine work."
	}
}

// Merge judges several actions as one: the worst decides, and reasons and
// effects add up. An unset result asks, and so does merging nothing.
func Merge(results ...Result) Result {
	var merged Result
	for _, r := range results {
		if r.Verdict == 0 {
			r.Verdict, r.Reason, r.Sentence = Confirm, ReasonUnknown, ReasonUnknown.Sentence()
		}
		merged.note(r.Verdict, r.Reason, r.Sentence, r.Part)
		for _, reason := range r.Reasons {
			merged.Reasons = appendNew(merged.Reasons, reason)
		}
		merged.Effects.add(r.Effects)
	}
	if merged.Verdict == 0 {
		merged.note(Confirm, ReasonUnknown, ReasonUnknown.Sentence(), "")
	}
	return merged
}

// note records one part's judgement. Among parts that ask, the first decides
// unless a later one has a more telling reason.
func (r *Result) note(verdict Verdict, reason Reason, sentence, part string) {
	if verdict >= Confirm {
		r.Reasons = appendNew(r.Reasons, reason)
	}
	if verdict > r.Verdict || verdict == Confirm && r.Verdict == Confirm && weight(reason) > weight(r.Reason) {
		r.Verdict, r.Reason, r.Sentence, r.Part = verdict, reason, sentence, part
	}
}

func weight(reason Reason) int {
	switch reason {
	case ReasonPipe:
		return 4
	case ReasonProtected, ReasonContainer:
		return 3
	case ReasonUnknown, ReasonRemote:
		return 1
	default:
		return 2
	}
}

func (e *Effects) add(other Effects) {
	e.Reads = appendNew(e.Reads, other.Reads...)
	e.Writes = append(e.Writes, other.Writes...)
	e.Deletes = append(e.Deletes, other.Deletes...)
	e.Services = append(e.Services, other.Services...)
	e.Containers = append(e.Containers, other.Containers...)
	e.Projects = append(e.Projects, other.Projects...)
	e.Repos = append(e.Repos, other.Repos...)
	e.Crontabs = appendNew(e.Crontabs, other.Crontabs...)
	e.Hosts = appendNew(e.Hosts, other.Hosts...)
	e.Firewalls = appendNew(e.Firewalls, other.Firewalls...)
	e.Routing = e.Routing || other.Routing
	e.Network = e.Network || other.Network
	e.Packages = e.Packages || other.Packages
	e.Sudo = e.Sudo || other.Sudo
	e.Opaque = e.Opaque || other.Opaque
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
