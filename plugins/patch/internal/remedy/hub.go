package remedy

import (
	"context"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/pipe-chatops/pipe/plugins/patch/internal/feed"
)

// Docker Hub's API.
const (
	HubHost = "hub.docker.com"
	HubURL  = "https://" + HubHost
)

// image is a validated reference. An empty tag means latest.
type image struct{ repository, tag string }

func splitImage(reference string) image {
	if colon := strings.LastIndex(reference, ":"); colon > strings.LastIndex(reference, "/") {
		return image{reference[:colon], reference[colon+1:]}
	}
	return image{repository: reference}
}

// onHub returns the namespace and name on Docker Hub, unless it is from another registry.
func (i image) onHub() (namespace, name string, ok bool) {
	namespace, name, found := strings.Cut(strings.TrimPrefix(i.repository, "docker.io/"), "/")
	if !found {
		return "library", namespace, true
	}
	return namespace, name, !strings.ContainsAny(namespace, ".:") && namespace != "localhost" && !strings.Contains(name, "/")
}

var tagPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(v?\d+\.(?:\d+\.)?)(\d+)(-[\w.-]+)?$`) })

// line splits a tag around the one number that may grow: the third, or for
// PostgreSQL the second. A shorter tag moves by itself.
func (i image) line() (prefix string, number int, suffix string, ok bool) {
	m := tagPattern().FindStringSubmatch(i.tag)
	if _, name, _ := i.onHub(); m == nil || strings.Count(m[1], ".") < 2 && name != "postgres" {
		return "", 0, "", false
	}
	number, err := strconv.Atoi(m[2])
	return m[1], number, m[3], err == nil
}

// offer is what Docker Hub has for an image. Either field may be empty.
type offer struct {
	// newer is the latest reference in the same line, and digest that of the tag itself.
	newer, digest string
}

// askHub returns no offer if the image is not there, or Hub does not answer.
func (p *Planner) askHub(ctx context.Context, reference string) (found offer) {
	i := splitImage(reference)
	namespace, name, ok := i.onHub()
	if !ok {
		return found
	}
	type tag struct{ Name, Digest string }
	tags := strings.TrimSuffix(p.HubURL, "/") + "/v2/namespaces/" + namespace + "/repositories/" + name + "/tags"
	if i.tag == "" {
		i.tag = "latest"
	}
	own, _ := feed.Get[tag](ctx, p.Reader.Call, tags+"/"+i.tag, nil)
	found.digest = own.Digest
	prefix, newest, suffix, ok := i.line()
	if !ok {
		return found
	}
	listed, _ := feed.Get[struct{ Results []tag }](ctx, p.Reader.Call, tags+"?page_size=100&name="+url.QueryEscape(prefix), nil)
	for _, candidate := range listed.Results {
		if start, number, end, ok := (image{i.repository, candidate.Name}).line(); ok && start == prefix && end == suffix && number > newest {
			newest, found.newer = number, i.repository+":"+candidate.Name
		}
	}
	return found
}
