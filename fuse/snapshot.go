package fuse

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/pipe-chatops/pipe/fuse/internal/files"
)

const (
	maxFileBytes  = 5 << 20
	maxEntryBytes = 20 << 20
	maxTreeFiles  = 2000
)

// snapshot is the state of one path at one moment.
type snapshot struct {
	files.Info
	// Hash is the SHA-256 of the content, and names its backup.
	Hash string `json:"hash,omitempty"`
	// AttributesOnly leaves the content out.
	AttributesOnly bool `json:"attributes_only,omitempty"`
	// Tree is set when the change may create paths beneath this one.
	Tree bool `json:"tree,omitempty"`
	// Receives is set when the new content may come from another file.
	Receives bool `json:"receives,omitempty"`
	// Unsaved says why the path cannot be put back.
	Unsaved string `json:"unsaved,omitempty"`

	content []byte
	// secret is set when the content was taken from a file that holds credentials.
	secret bool
}

// observe takes a snapshot, with the content if that is small enough to save.
func (m Machine) observe(ctx context.Context, path string, attributesOnly bool) snapshot {
	info, err := m.files.Stat(ctx, path)
	if err != nil {
		return snapshot{Info: files.Info{Path: path}, Unsaved: err.Error()}
	}
	return m.complete(ctx, info, attributesOnly)
}

func (m Machine) complete(ctx context.Context, info files.Info, attributesOnly bool) snapshot {
	s := snapshot{Info: info, AttributesOnly: attributesOnly && info.Kind != files.Absent}
	switch {
	case info.Kind == files.Special:
		s.Unsaved = "it is a device, socket or pipe"
	case info.Kind != files.Regular || s.AttributesOnly:
	case info.Size > maxFileBytes:
		s.Unsaved = "it is larger than " + byteCount(maxFileBytes)
	default:
		content, err := m.files.Read(ctx, info.Path, maxFileBytes+1)
		if err != nil {
			s.Unsaved = err.Error()
		} else if len(content) > maxFileBytes {
			s.Unsaved = "it is larger than " + byteCount(maxFileBytes)
		} else {
			s.content, s.Size, s.Hash = content, int64(len(content)), digest(content)
		}
	}
	return s
}

// again takes a new snapshot of the same path, in the same detail.
func (m Machine) again(ctx context.Context, s snapshot) snapshot {
	now := m.observe(ctx, s.Path, s.AttributesOnly)
	now.Tree, now.Receives = s.Tree, s.Receives
	return now
}

// matches ignores the size of what was too large to hash: such a file is
// usually a log, and would outgrow every approval.
func (s snapshot) matches(other snapshot) bool {
	sameContent := s.AttributesOnly || other.AttributesOnly || s.Hash == other.Hash
	return s.Kind == other.Kind && s.Link == other.Link && s.Attributes() == other.Attributes() && sameContent
}

// putBack makes the path what the snapshot saw, given its content.
func (m Machine) putBack(ctx context.Context, s snapshot) error {
	if s.AttributesOnly {
		return m.files.SetAttributes(ctx, s.Info)
	}
	return m.files.Put(ctx, s.Info, s.content)
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func byteCount(n int64) string {
	const units = "KMGT"
	if n < 1024 {
		return counted(int(n), "byte")
	}
	value, unit := float64(n)/1024, 0
	for ; value >= 1024 && unit < len(units)-1; unit++ {
		value /= 1024
	}
	return fmt.Sprintf("%.4g %cB", float64(int(value*10+0.5))/10, units[unit])
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
