package config

import "testing"

func TestTheContainersEnvironmentAddsToTheFile(t *testing.T) {
	variables := map[string]string{"HOME": "/root", "PIPE_CONTAINER": "1", "PIPE_HOST_ROOT": "/hostfs/", "PIPE_OBSERVE": "yes"}
	env := environment{process: func(name string) string { return variables[name] }}
	c, err := parse("", "[security]\nobserve = false", env)
	if err != nil || !c.Host.Contained || c.Host.Root != "/hostfs" || !c.Security.Observe {
		t.Fatalf("with the variables alone: %+v, %v", c, err)
	}
	variables["PIPE_OBSERVE"] = "0"
	c, err = parse("", "[security]\nobserve = true\n[host]\nroot = \"/host\"", env)
	if err != nil || c.Host.Root != "/host" || !c.Security.Observe {
		t.Fatalf("with the file's own settings: %+v, %v", c, err)
	}
}
