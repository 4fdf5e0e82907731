package terminal

import (
	"errors"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// signIn answers a hello that asks for a link to the web page.
type signIn struct {
	Link    string `json:"link,omitempty"`
	Problem string `json:"problem,omitempty"`
}

func (s *Server) signIn(person chat.Person) *signIn {
	if s.SignInLink == nil {
		return &signIn{Problem: "This Pipe has no web page."}
	}
	link, err := s.SignInLink(Platform + ":" + person.ID)
	if err != nil {
		return &signIn{Problem: err.Error()}
	}
	return &signIn{Link: link}
}

// SignInLink asks the daemon for a link that signs one browser in as this user.
func SignInLink(dataDir string) (string, error) {
	client, err := Dial(dataDir)
	if err != nil {
		return "", err
	}
	defer client.wire.conn.Close()
	if client.wire.write(request{SignIn: true}) != nil {
		return "", errHungUp
	}
	switch answer, err := client.wire.read(); {
	case err != nil || answer.SignIn == nil:
		return "", errHungUp
	case answer.SignIn.Problem != "":
		return "", errors.New(answer.SignIn.Problem)
	default:
		return answer.SignIn.Link, nil
	}
}
