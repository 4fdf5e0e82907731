package inventory

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pipe-chatops/pipe/sdk/server"
)

// Socket states in /proc/net.
const (
	stateEstablished = "01"
	stateUnconnected = "07"
	stateListening   = "0A"
)

type socket struct {
	protocol string
	local    netip.AddrPort
	inode    string
}

// Ports lists what listens, by number. It includes the ports that Docker
// forwards with firewall rules alone, for which no process listens.
func (inv *Inventory) Ports(ctx context.Context) ([]server.Port, error) {
	sockets, _, err := inv.sockets()
	if err != nil {
		return nil, err
	}
	var ports []server.Port
	bind := func(protocol string, number int, address netip.Addr) *server.Port {
		i := slices.IndexFunc(ports, func(p server.Port) bool { return p.Protocol == protocol && p.Number == number })
		if i < 0 {
			i, ports = len(ports), append(ports, server.Port{Protocol: protocol, Number: number})
		}
		port := &ports[i]
		port.Public = port.Public || isPublic(address)
		if !slices.Contains(port.Addresses, address.String()) {
			port.Addresses = append(port.Addresses, address.String())
		}
		return port
	}
	owners := inv.owners.find(inv, sockets)
	for _, s := range sockets {
		port := bind(s.protocol, int(s.local.Port()), s.local.Addr())
		port.Process, port.Unit = cmp.Or(port.Process, owners[s.inode].process), cmp.Or(port.Unit, owners[s.inode].unit)
	}
	// A broken engine is reported by the containers query; the sockets stand without it.
	containers, _ := inv.someContainers(ctx)
	for _, container := range containers {
		for _, published := range container.Published {
			if address, err := netip.ParseAddr(published.Address); err == nil {
				bind(published.Protocol, published.Port, address).Container = container.Name
			}
		}
	}
	slices.SortFunc(ports, func(a, b server.Port) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Protocol, b.Protocol))
	})
	return ports, nil
}

func isPublic(address netip.Addr) bool {
	carrierNAT := netip.MustParsePrefix("100.64.0.0/10")
	return address.IsUnspecified() || address.IsGlobalUnicast() && !address.IsPrivate() && !carrierNAT.Contains(address)
}

// sockets returns the listening sockets and counts the established connections.
func (inv *Inventory) sockets() (listening []socket, established int, err error) {
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		protocol := strings.TrimSuffix(table, "6")
		err := inv.files.scan(inv.files.ownProc()+"/net/"+table, func(line string) {
			fields := strings.Fields(line)
			switch {
			case len(fields) < 10:
			case protocol == "tcp" && fields[3] == stateEstablished:
				established++
			case protocol == "tcp" && fields[3] == stateListening, protocol == "udp" && fields[3] == stateUnconnected:
				address, port, _ := strings.Cut(fields[1], ":")
				if number, err := strconv.ParseUint(port, 16, 16); err == nil && kernelAddress(address).IsValid() {
					listening = append(listening, socket{protocol, netip.AddrPortFrom(kernelAddress(address), uint16(number)), fields[9]})
				}
			}
		})
		if err != nil && table == "tcp" {
			return nil, 0, fmt.Errorf("list the sockets: %w", err)
		}
	}
	return listening, established, nil
}

// kernelAddress parses an address as /proc/net prints it: hexadecimal words
// in the machine's byte order.
func kernelAddress(text string) netip.Addr {
	raw, _ := hex.DecodeString(text)
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	address, _ := netip.AddrFromSlice(raw)
	return address.Unmap()
}

type owner struct{ process, unit string }

// socketOwners remembers who holds each socket, because finding out means
// reading every descriptor of every process.
type socketOwners struct {
	mu      sync.Mutex
	byInode map[string]owner
}

func (o *socketOwners) find(inv *Inventory, sockets []socket) map[string]owner {
	o.mu.Lock()
	defer o.mu.Unlock()
	owners, wanted := map[string]owner{}, map[string]string{}
	for _, s := range sockets {
		known, ok := o.byInode[s.inode]
		if owners[s.inode] = known; !ok {
			wanted["socket:["+s.inode+"]"] = s.inode
		}
	}
	pids := inv.pids()
	slices.Sort(pids)
	if len(pids) > 0 && pids[0] == 1 {
		// systemd also holds the sockets that it hands to services.
		pids = append(pids[1:], 1)
	}
	for i := 0; i < len(pids) && len(wanted) > 0; i++ {
		dir := procDir(pids[i])
		descriptors := inv.files.locate(dir + "/fd")
		// Servers open their listeners first, so later descriptors are connections.
		for _, entry := range someEntries(descriptors, 1024) {
			link, _ := os.Readlink(descriptors + "/" + entry.Name())
			if inode, ok := wanted[link]; ok {
				owners[inode] = owner{inv.files.text(dir + "/comm"), serviceOf(inv.files.text(dir + "/cgroup"))}
				delete(wanted, link)
			}
		}
	}
	o.byInode = maps.Clone(owners)
	return owners
}

// serviceOf returns the innermost service in a process's control groups.
func serviceOf(cgroups string) string {
	for line := range strings.Lines(cgroups) {
		for dir := strings.TrimSpace(line); strings.Contains(dir, "/"); dir = path.Dir(dir) {
			if strings.HasSuffix(dir, ".service") {
				return path.Base(dir)
			}
			if strings.HasSuffix(dir, ".scope") || dir == "/" {
				break
			}
		}
	}
	return ""
}
