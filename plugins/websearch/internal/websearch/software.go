package websearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/pipe-chatops/pipe/sdk"
)

const maxReleases = 12

type softwareArgs struct {
	Operation string `json:"operation" jsonschema:"eol or vulns"`
	Name      string `json:"name" jsonschema:"for eol a product such as postgresql or debian; for vulns a package, by its source name in a distribution"`
	Version   string `json:"version,omitempty" jsonschema:"required for vulns"`
	Ecosystem string `json:"ecosystem,omitempty" jsonschema:"required for vulns: npm, PyPI, Go, crates.io, Maven, Packagist, RubyGems, Debian:12, Ubuntu:24.04:LTS, Alpine:v3.20"`
}

func softwareInfo(ctx context.Context, call *sdk.Call, args softwareArgs) (sdk.Reply, error) {
	args.Name, args.Version = strings.TrimSpace(args.Name), strings.TrimSpace(args.Version)
	if args.Name == "" || len(args.Name)+len(args.Version)+len(args.Ecosystem) > 400 {
		return sdk.Reply{}, errors.New("give the name of one product or package")
	}
	w, err := connect(call)
	if err != nil {
		return sdk.Reply{}, err
	}
	var text string
	switch args.Operation {
	case "eol":
		text, err = w.endOfLife(ctx, args)
	case "vulns":
		text, err = w.vulnerabilities(ctx, args)
	default:
		err = fmt.Errorf("there is no operation %q; use eol or vulns", args.Operation)
	}
	if err != nil {
		return failure(err)
	}
	return sdk.Reply{Text: outsideText + text}, nil
}

type release struct {
	Name, EOLFrom string
	IsEOL, IsLTS  bool
	Latest        struct{ Name string }
}

func (w web) endOfLife(ctx context.Context, args softwareArgs) (string, error) {
	product := strings.ToLower(strings.Join(strings.Fields(args.Name), "-"))
	response, err := w.get(ctx, w.urls.EndOfLife+"/api/v1/products/"+url.PathEscape(product))
	if err != nil {
		return "", fmt.Errorf("endoflife.date could not be asked: %w", err)
	}
	if response.Status == http.StatusNotFound {
		return "", fmt.Errorf("endoflife.date has no product named %q; try its usual short name without a version, or web_search", product)
	}
	answer, err := decode[struct{ Result struct{ Releases []release } }](response)
	releases := answer.Result.Releases
	if err != nil || len(releases) == 0 {
		return "", fmt.Errorf("endoflife.date could not be asked: %w", cmp.Or(err, errUnexpected))
	}
	lines := []string{"Releases of " + product + " on endoflife.date, newest first:"}
	for _, r := range releases[:min(len(releases), maxReleases)] {
		lines = append(lines, "- "+r.describe())
	}
	if older := len(releases) - maxReleases; older > 0 {
		lines = append(lines, fmt.Sprintf("Older releases not shown: %d.", older))
	}
	if args.Version != "" {
		lines = append(lines, placeVersion(args.Version, releases))
	}
	return strings.Join(lines, "\n"), nil
}

// placeVersion finds the longest release name that the version starts with, so that 1.2 never claims 1.22.
func placeVersion(version string, releases []release) string {
	var best *release
	for i, r := range releases {
		rest, found := strings.CutPrefix(strings.TrimPrefix(version, "v"), r.Name)
		if found && (rest == "" || rest[0] < '0' || rest[0] > '9') && (best == nil || len(r.Name) > len(best.Name)) {
			best = &releases[i]
		}
	}
	if best == nil {
		return "Version " + version + " belongs to no listed release, so its support is unknown."
	}
	return "Version " + version + " belongs to release " + best.describe()
}

func (r release) describe() string {
	text := r.Name
	if r.IsLTS {
		text += " (LTS)"
	}
	switch {
	case r.IsEOL && r.EOLFrom != "":
		text += ": END OF LIFE since " + r.EOLFrom
	case r.IsEOL:
		text += ": END OF LIFE"
	case r.EOLFrom != "":
		text += ": supported until " + r.EOLFrom
	default:
		text += ": supported, with no end announced"
	}
	if r.Latest.Name != "" {
		text += "; latest " + r.Latest.Name
	}
	return line(text, 200)
}
