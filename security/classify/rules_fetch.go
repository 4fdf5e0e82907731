package classify

import (
	"slices"
	"strings"
)

func fetchRules() family {
	return family{
		"curl":                                   {judge: curl, profile: ProfileQuery},
		"wget":                                   {judge: wget, profile: ProfileQuery},
		"http https lynx w3m links aria2c fetch": {judge: func(c *call) { c.changes(ReasonEgress); c.stdout.foreign = true }},
	}
}

const curlOptions = `-s|--silent -S|--show-error -f|--fail --fail-with-body --fail-early -i|--include -I|--head -v|--verbose -k|--insecure -L|--location
	-4|--ipv4 -6|--ipv6 -g|--globoff -G|--get -N|--no-buffer -q|--disable -V -#|--progress-bar --no-progress-meter --compressed --raw --path-as-is
	-0|--http1.0 --http1.1 --http2 --http2-prior-knowledge --http3 --tlsv1 --tlsv1.0 --tlsv1.1 --tlsv1.2 --tlsv1.3 --tls-max= --ciphers= --no-keepalive
	-m|--max-time= --connect-timeout= --retry= --retry-delay= --retry-max-time= --retry-connrefused --retry-all-errors --max-redirs= --max-filesize=
	--limit-rate= -r|--range= -A|--user-agent= -e|--referer= -H|--header= -u|--user= -b|--cookie= -w|--write-out= -X|--request= --url= --noproxy=
	--tcp-nodelay --no-alpn --no-sessionid --keepalive-time= --interface= --local-port= --basic --digest --anyauth --cert-status --trace-time
	-y|--speed-time= -Y|--speed-limit= -z|--time-cond= -Z|--parallel --proto= --cacert= --capath= -x|--proxy= -o|--output> -D|--dump-header> -c|--cookie-jar> --trace> --trace-ascii> --stderr>
	-O|--remote-name!code -K|--config=!dynamic -n|--netrc!secret -E|--cert=!secret --key=!secret --unix-socket=!container
	-d|--data|--data-raw|--data-binary|--data-ascii|--data-urlencode|--json=!egress -F|--form|--form-string=!egress -T|--upload-file<!egress
	--resolve=!egress --connect-to=!egress`

func curl(c *call) {
	c.stdout = stream{foreign: true}
	a := c.parse(curlOptions)
	for _, address := range slices.Concat(a.operands, a.values("--url -x")) {
		c.fetch(address)
		if a.has("-g") || !strings.Contains(address, "{") {
			continue
		}
		// curl expands brace lists itself.
		variants := expandBraces(address, maxWords)
		if c.steps += len(variants); variants == nil || c.overBudget() {
			c.dynamic("Which addresses it fetches")
			continue
		}
		for _, variant := range variants {
			c.fetch(variant)
		}
	}
	if !allListed("GET HEAD", a.values("-X")) {
		c.askOpaque(ReasonEgress, "It sends a request that can change something.")
	}
	for _, o := range a.options {
		_, file, fromFile := strings.Cut(o.value, "@")
		switch {
		case listed("-d -F", o.name) && fromFile, listed("-H -w", o.name) && strings.HasPrefix(o.value, "@"):
			c.read(c.st.dir, file)
			c.askWhy(ReasonEgress, "It sends the content of "+shown(file)+".")
		case o.name == "-b" && !strings.Contains(o.value, "="):
			c.ask(ReasonSecret)
		case o.name == "-w" && strings.Contains(o.value, "%output{"):
			c.unrecognised()
		}
	}
	c.checkHeaders(a.values("-H -A -e -b -r"))
	if a.has("-d -F -T") {
		c.effects().Opaque = true
	}
}

func (c *call) checkHeaders(values []string) {
	if slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, "\n") || overridesMethod(value) }) {
		c.askOpaque(ReasonEgress, "It sends a request that can change something.")
	}
}

func wget(c *call) {
	c.stdout = stream{foreign: true}
	args := slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool { return arg == "-nv" })
	a := c.parseWords(`-q|--quiet -S|--server-response -v|--verbose --no-verbose -4 -6 -V --spider --no-check-certificate --no-proxy --no-hsts --content-on-error
		-d|--debug --no-cache --no-cookies --read-timeout= --dns-timeout= --waitretry= --retry-connrefused --save-headers --ca-certificate=
		-T|--timeout= --connect-timeout= -t|--tries= --max-redirect= -U|--user-agent= --header= -O|--output-document> -o|--output-file> -c -P=
		--post-data|--body-data|--method=!egress --post-file|--body-file<!egress -i|--input-file<!egress -r|--recursive|-m|--mirror!egress`, args)
	c.checkHeaders(a.values("--header -U"))
	for _, address := range a.operands {
		c.fetch(address)
	}
	if len(a.operands) > 0 && !a.has("--spider -O") {
		c.askOpaque(ReasonCode, "It saves a download, which Pipe cannot see beforehand.")
	}
}
