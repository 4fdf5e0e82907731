// Package websearch provides web_search, web_fetch and software_info.
//
// It holds no rule about what may be sent or fetched: the core enforces those
// for every plugin. Its own duty is never to pass a failure off as an answer.
package websearch

import (
	"github.com/pipe-chatops/pipe/sdk"
)

// Plugin describes the plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name: "websearch", Description: "Searches and reads the web, and looks up end-of-life dates and vulnerabilities",
		Settings: sdk.SchemaOf[settings](),
		Grants: sdk.Grants{
			Actions: []sdk.Kind{sdk.KindFetch}, Model: true, Search: true,
			Hosts:   []string{"html.duckduckgo.com", "api.stackexchange.com", "en.wikipedia.org", "endoflife.date", "api.osv.dev"},
			Secrets: []sdk.Secret{{Name: "searxng_authorization", OriginSetting: "searxng_url", Header: "Authorization"}},
		},
		Tools: []sdk.Tool{
			sdk.NewTool("web_search", "Search the web. The query leaves the server, so keep it general: the error text, "+
				"the software and its version, but no domains, addresses, user names or secrets.", search).InGroup("web"),
			sdk.NewTool("web_fetch", "Read a public web page as text. An address that web_search returned or the person typed "+
				"is read at once; any other needs approval. Give a question to get only its answer.", fetch).InGroup("web"),
			sdk.NewTool("software_info", "Look up a product's releases and end-of-life dates (endoflife.date), "+
				"or the known vulnerabilities of one version of a package (OSV).", softwareInfo).InGroup("web"),
		},
	}
}

// settings are base URLs. An empty one means the public service, but SearXNG has none.
type settings struct {
	SearXNG       string `json:"searxng_url"`
	DuckDuckGo    string `json:"duckduckgo_url"`
	StackExchange string `json:"stackexchange_url"`
	Wikipedia     string `json:"wikipedia_url"`
	EndOfLife     string `json:"endoflife_url"`
	OSV           string `json:"osv_url"`
}
