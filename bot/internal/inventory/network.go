package inventory

import (
	"context"
	"net"
	"strings"

	"github.com/pipe-chatops/pipe/sdk/server"
)

// Network describes the interfaces, leaving out loopback and containers' own.
func (inv *Inventory) Network(context.Context) (server.Network, error) {
	_, established, err := inv.sockets()
	if err != nil {
		return server.Network{}, err
	}
	network, tables := server.Network{Connections: established}, inv.files.ownProc()+"/net/"
	for line := range strings.Lines(inv.files.text(tables + "dev")) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		if counters := strings.Fields(rest); len(counters) > 8 && name != "lo" && !strings.HasPrefix(name, "veth") {
			network.Interfaces = append(network.Interfaces, server.Interface{
				Name: name, Addresses: inv.addressesOf(name), Received: number(counters[0]), Sent: number(counters[8]),
			})
		}
	}
	for fields := range records(inv.files.text(tables + "route")) {
		if len(fields) > 2 && fields[1] == "00000000" && network.Gateway == "" {
			network.Gateway = kernelAddress(fields[2]).String() + " on " + fields[0]
		}
	}
	for fields := range records(inv.files.text("/etc/resolv.conf")) {
		if len(fields) > 1 && fields[0] == "nameserver" {
			network.Resolvers = append(network.Resolvers, fields[1])
		}
	}
	return network, nil
}

// addressesOf returns none from inside a container, whose eth0 is not the machine's.
func (inv *Inventory) addressesOf(name string) []string {
	if inv.files.root != "/" {
		return nil
	}
	device, err := net.InterfaceByName(name)
	if err != nil {
		return nil
	}
	addresses, _ := device.Addrs()
	var texts []string
	for _, address := range addresses {
		texts = append(texts, address.String())
	}
	return texts
}
