package memory

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/security/policy"
	"github.com/pipe-chatops/pipe/security/redact"
)

// recorder is a session that passes on the plans it is given.
type recorder struct {
	action.Session
	actor action.Actor
	plans chan action.Plan
}

func (r recorder) Actor() action.Actor { return r.actor }

func (r recorder) Do(_ context.Context, plan action.Plan) action.Outcome {
	r.plans <- plan
	return action.Outcome{Status: action.Done}
}

func TestRefreshesWaitForAPauseAndKeepToTheirBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		admin := action.Actor{Role: policy.Admin, Conversation: action.Conversation{Person: "1"}}
		session, questions, answers := recorder{actor: admin, plans: make(chan action.Plan, 9)}, make(chan string, 9), []string{"Brief.", unchanged, "Polish."}
		listener := NewListener(ListenerConfig{
			Memory: newMemory(t, nil), Every: 6, PerDay: 2, Pause: time.Minute, Redact: redact.New("hunter22").Text,
			Session: func(action.Conversation) action.Session { return session },
			Ask: func(_ context.Context, _, text string) (string, error) {
				questions <- text
				return answers[len(questions)-1], nil
			},
		})
		go func() { _ = listener.Run(t.Context()) }()
		talk := func(actor action.Actor, messages int, pause time.Duration, wantAsked, wantWritten int) {
			t.Helper()
			for range messages {
				listener.Hear(actor, "try hunter22 ```pasted log```")
			}
			time.Sleep(pause)
			synctest.Wait()
			if len(questions) != wantAsked || len(session.plans) != wantWritten {
				t.Fatalf("%d requests and %d writes", len(questions), len(session.plans))
			}
		}
		talk(action.Actor{Role: policy.Viewer}, 6, time.Hour, 0, 0)
		talk(admin, 5, time.Hour, 0, 0)
		talk(admin, 1, 59*time.Second, 0, 0)
		talk(admin, 1, 59*time.Second, 0, 0)
		talk(admin, 0, time.Second, 1, 1)
		talk(admin, 6, time.Hour, 2, 1)
		talk(admin, 6, 24*time.Hour, 2, 1)
		talk(admin, 1, time.Hour, 3, 2)
		if sent := <-questions; !strings.Contains(sent, "try") || strings.Contains(sent, "hunter22") || strings.Contains(sent, "pasted") {
			t.Errorf("the model got %q", sent)
		}
	})
}
