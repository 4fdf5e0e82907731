package chat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// Limits on what a person may attach.
const (
	MaxFileSize    = 10 << 20
	MaxMessageSize = 20 << 20
	MaxFiles       = 10
)

const (
	downloadTimeout  = 45 * time.Second
	downloadAttempts = 3
)

// SizeProblem says why a message that already holds so many files and bytes
// cannot take a file of the given size, or returns "".
func SizeProblem(size int64, files int, total int64) string {
	switch {
	case size > MaxFileSize:
		return fmt.Sprintf("it is larger than %d MB, the limit for a file; send a part of it, or name its path on the server", MaxFileSize>>20)
	case total+size > MaxMessageSize:
		return fmt.Sprintf("the files together are larger than %d MB, the limit for a message; send them one by one", MaxMessageSize>>20)
	case files >= MaxFiles:
		return fmt.Sprintf("a message may carry at most %d files; send the rest separately", MaxFiles)
	}
	return ""
}

// Remote is an attachment that is still on its platform.
type Remote struct {
	Name   string
	Spoken bool
	// Size is what the platform claims, or 0.
	Size int64
	// Fetch writes the content. Its error is shown to the person, and a
	// *RetryError earns another attempt.
	Fetch func(ctx context.Context, to io.Writer) error
}

// Download fetches a message's files within the limits. A file that is
// refused or fails comes back with a Problem.
func Download(ctx context.Context, remotes []Remote) []Attachment {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	var files []Attachment
	var total int64
	for i, remote := range remotes {
		file := Attachment{Name: remote.Name, Spoken: remote.Spoken, Problem: SizeProblem(remote.Size, i, total)}
		if file.Problem == "" {
			file.Data, file.Problem = remote.download(ctx, func(size int64) string { return SizeProblem(size, i, total) })
		}
		total += int64(len(file.Data))
		files = append(files, file)
	}
	return files
}

func (r Remote) download(ctx context.Context, judge func(size int64) string) (data []byte, problem string) {
	for attempt := 1; ; attempt++ {
		content := limitedBuffer{judge: judge}
		err := r.Fetch(ctx, &content)
		switch retry, temporary := errors.AsType[*RetryError](err); {
		case content.problem != "":
			return nil, content.problem
		case err == nil:
			return content.data.Bytes(), ""
		case !temporary || attempt == downloadAttempts || !Sleep(ctx, max(retry.After, 200*time.Millisecond)):
			return nil, fmt.Sprintf("it could not be downloaded (%v); send it again", err)
		}
	}
}

type limitedBuffer struct {
	data    bytes.Buffer
	judge   func(size int64) string
	problem string
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.problem = b.judge(int64(b.data.Len() + len(p))); b.problem != "" {
		return 0, errors.New(b.problem)
	}
	return b.data.Write(p)
}
