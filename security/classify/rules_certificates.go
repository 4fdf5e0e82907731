package classify

import "strings"

func certificateRules() family {
	return family{
		"openssl": {judge: openssl, profile: ProfileQuery},
		"certbot": {judge: certbot, profile: ProfileTrusted},
		"acme.sh": lister(ProfileQuery, "--list", "--list", ReasonCode),
		"keytool": lister(ProfileRead, "-printcert -file= -v -rfc"+oneDash, "-printcert", ReasonSecret),
		"gpg gpg2": {judge: func(c *call) {
			if a := parseArguments("-k|--list-keys --fingerprint --verify --show-keys --with-colons --keyid-format=", c.args); len(a.strangers) > 0 || !a.has("-k --fingerprint --verify --show-keys") {
				c.changes(ReasonSecret)
			}
		}, profile: ProfileTrusted},
	}
}

// certificateOptions print only a certificate's public parts, so the file may
// have any name, even that of a key.
const certificateOptions = `-in= -inform= -outform= -out> -noout -text -dates -startdate -enddate -subject -issuer -serial -fingerprint -hash -subject_hash
	-issuer_hash -modulus -pubkey -purpose -email -ocsp_uri -ocspid -sha1 -sha256 -sha384 -sha512 -md5 -ext= -checkend= -checkhost= -checkip= -nameopt= -certopt= -dateopt=
	-verify -lastupdate -nextupdate -keyout>` + oneDash

func openssl(c *call) {
	args := after(c.args, 1)
	switch verb := at(c.args, 0); {
	case listed("x509 req crl", verb):
		c.parseWords(certificateOptions, args)
	case verb == "crl2pkcs7" || verb == "pkcs7":
		c.parseWords("-nocrl -certfile= -print_certs -in= -inform= -noout -text -out>"+oneDash, args)
	case verb == "verify":
		c.parseWords("-CAfile= -CApath= -untrusted= -verbose -show_chain -partial_chain -purpose= -verify_hostname= -crl_check -CRLfile= -attime= -no-CApath -no-CAfile -x509_strict"+oneDash, args)
	case verb == "asn1parse":
		c.parseWords("-in< -inform= -i -dump -strparse="+oneDash, args)
	case verb == "s_client":
		tlsClient(c, args)
	case listed("version ciphers list", verb):
		c.parseWords("-a -v -V -d -s -tls1_2 -tls1_3 -providers -digest-algorithms -cipher-algorithms"+oneDash, args)
	case listed("dgst md5 sha1 sha256 sha512", verb):
		c.readAll(c.parseWords("-md5 -sha1 -sha256 -sha512 -hex -r -c -binary -out>"+oneDash, args).operands)
	case listed("enc base64", verb):
		c.stdout.foreign = true
		c.changes(ReasonSecret)
	case listed("rsa ec pkey pkcs8 pkcs12 genrsa genpkey ecparam rand passwd", verb):
		c.changes(ReasonSecret)
	default:
		c.unrecognised()
	}
}

func tlsClient(c *call, args []string) {
	a := c.parseWords(`-connect= -servername= -showcerts -brief -quiet -status -state -tlsextdebug -prexit -crlf -4 -6 -tls1 -tls1_1 -tls1_2 -tls1_3 -starttls=
		-alpn= -cipher= -ciphersuites= -CAfile= -CApath= -verify= -verify_return_error -verify_hostname= -noservername -no_ign_eof
		-no_tls1 -no_tls1_1 -no_tls1_2 -no_tls1_3 -msg -debug -reconnect -no_ticket -groups= -curves= -sigalgs=`+oneDash, args)
	for _, address := range append(a.values("-connect"), a.operands...) {
		c.contactAddress(address)
	}
	if c.hasInput() {
		c.askOpaque(ReasonEgress, "It sends its input to a server.")
	}
	c.stdout.foreign = true
}

func certbot(c *call) {
	a := c.parse(`-q|--quiet -n|--non-interactive|--noninteractive -v --no-directory-hooks --dry-run --no-self-upgrade --cert-name= --force-renewal --no-random-sleep-on-renew --nginx --apache -d|--domains=
		--agree-tos -m|--email= --pre-hook|--post-hook|--deploy-hook|--renew-hook=!code`)
	switch strings.Join(a.operands, " ") {
	case "certificates", "plugins":
	case "renew":
		c.routineOpaque()
	case "delete", "revoke":
		c.changes(ReasonDelete)
	default:
		c.askOpaque(ReasonEgress, "It orders a certificate, and may rewrite the web server's configuration.")
	}
}
