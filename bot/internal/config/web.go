package config

// Web serves the browser chat.
type Web struct {
	// Listen keeps the page open on this machine. The rest serves /web on.
	Listen       string `toml:"listen" as:"listen"`
	DirectListen string `toml:"direct_listen" default:":443" as:"listen"`
	ProxyListen  string `toml:"proxy_listen" default:"127.0.0.1:7401" as:"listen"`
	ACMEURL      string `toml:"acme_url" default:"https://acme-v02.api.letsencrypt.org/directory" as:"url"`
	ACMEEmail    string `toml:"acme_email"`
	TunnelImage  string `toml:"tunnel_image" default:"cloudflare/cloudflared:2025.11.0"`
	// TunnelNetwork is Docker's name for Pipe's own network.
	TunnelNetwork string `toml:"tunnel_network" default:"host"`
}
