package llmtest

import (
	"fmt"
	"strings"
	"time"
)

// Step is the fake's answer to one request.
type Step struct {
	text      string
	calls     []ToolCall
	truncated bool

	failure Failure
	delay   time.Duration

	hang    bool
	release <-chan struct{}
	decide  func(Request) Step
}

// Failure is a way for a provider to fail, in its own words and status code.
type Failure string

// The failures.
const (
	BadKey       Failure = "bad key"
	QuotaSpent   Failure = "quota spent"
	RetiredModel Failure = "retired model"
	Overloaded   Failure = "overloaded"
	TooLong      Failure = "too long"
	// Filtered, Empty and BrokenOff all arrive with status 200; the last is
	// half an answer followed by an error.
	Filtered  Failure = "filtered"
	Empty     Failure = "empty"
	BrokenOff Failure = "broken off"
	// Dropped closes the connection without a word.
	Dropped Failure = "dropped"

	rateLimited Failure = "rate limited"
	rejected    Failure = "rejected"
)

// Say answers with text, which ends the turn.
func Say(text string) Step { return Step{text: text} }

// Call calls a tool with a JSON object of arguments. Only OpenAI's protocol
// can carry broken JSON.
func Call(tool, args string) Step { return Step{calls: []ToolCall{{Name: tool, Args: args}}} }

// Exec calls execute_command.
func Exec(command string) Step {
	return Call("execute_command", fmt.Sprintf(`{"command":%s}`, quote(command)))
}

// ReadFile calls read_file.
func ReadFile(path string) Step { return Call("read_file", fmt.Sprintf(`{"path":%s}`, quote(path))) }

// WriteFile calls write_file.
func WriteFile(path, content string) Step {
	return Call("write_file", fmt.Sprintf(`{"path":%s,"content":%s}`, quote(path), quote(content)))
}

// Together makes parallel calls. A Say among them is text beside the calls.
func Together(steps ...Step) Step {
	var all Step
	for _, step := range steps {
		all.text += step.text
		all.calls = append(all.calls, step.calls...)
	}
	return all
}

// Do decides on a step when the request has arrived.
func Do(decide func(Request) Step) Step { return Step{decide: decide} }

// Echo answers with the latest tool results in a code block, after the words
// "The tools said:". It shows that an answer came from real output.
func Echo() Step {
	return Do(func(r Request) Step {
		return Say("The tools said:\n````\n" + strings.Join(r.Results(), "\n") + "\n````")
	})
}

// Fail fails the request.
func Fail(failure Failure) Step { return Step{failure: failure} }

// RateLimit answers 429 and asks for a delay.
func RateLimit(delay time.Duration) Step { return Step{failure: rateLimited, delay: delay} }

// Reject answers 400 with a message.
func Reject(message string) Step { return Step{failure: rejected, text: message} }

// Hang never answers; the client has to give up.
func Hang() Step { return Step{hang: true} }

// After holds the step back until release is closed.
func (s Step) After(release <-chan struct{}) Step {
	return Do(func(r Request) Step {
		step := s
		for step.decide != nil {
			step = step.decide(r)
		}
		step.hang, step.release = true, release
		return step
	})
}

// Truncated marks the step as having run into the output limit.
func (s Step) Truncated() Step {
	s.truncated = true
	return s
}
