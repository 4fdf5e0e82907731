package chattest

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

// Serve serves until the test ends, and then waits for the handlers.
func Serve(t testing.TB, listener net.Listener, handler http.Handler) {
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	ctx, endLongPolls := context.WithCancel(context.Background())
	server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	server.Start()
	t.Cleanup(func() {
		endLongPolls()
		server.Close()
	})
}

// Select returns the calls of the methods whose names have one of the prefixes.
func Select(calls []Call, prefixes []string) []Call {
	return slices.DeleteFunc(slices.Clone(calls), func(call Call) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(call.Method, prefix) })
	})
}

// CallOf records a request whose form has been parsed, without its token.
func CallOf(method string, r *http.Request) Call {
	call := Call{Method: method, Params: map[string]string{}}
	for name := range r.Form {
		call.Params[name] = r.FormValue(name)
	}
	delete(call.Params, "token")
	return call
}

// JSON encodes a value that is known to have an encoding.
func JSON[T any](value T) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
