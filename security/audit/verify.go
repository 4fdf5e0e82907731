package audit

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// Summary describes a log whose chain holds.
type Summary struct {
	Entries int
	// Head is the last hash. Noted elsewhere, it shows later that nothing up to
	// here was cut off or rebuilt.
	Head string
	// Torn is set when the file ends in part of a line, as after a crash.
	Torn bool
}

// BrokenError names the first line that does not follow from those before it.
type BrokenError struct {
	Line int
}

func (e *BrokenError) Error() string {
	return fmt.Sprintf("the hash chain breaks at line %d: that line was changed or inserted, or the one before it was removed", e.Line)
}

// Verify checks the whole chain of the log at path. A break is a *BrokenError,
// and the summary then covers the lines before it.
func Verify(path string) (Summary, error) {
	file, err := os.Open(path)
	if err != nil {
		return Summary{}, fmt.Errorf("open the audit log: %w", err)
	}
	defer file.Close()
	var summary Summary
	reader := bufio.NewReaderSize(file, 2*maxLine)
	for {
		line, err := reader.ReadSlice('\n')
		last := errors.Is(err, io.EOF)
		if err != nil && !last && !errors.Is(err, bufio.ErrBufferFull) {
			return summary, fmt.Errorf("read the audit log: %w", err)
		}
		text, hash, chained := splitLine(strings.TrimSuffix(string(line), "\n"))
		if last && !chained {
			summary.Torn = len(line) > 0
			return summary, nil
		}
		if !chained || hash != chain(summary.Head, text) {
			return summary, &BrokenError{Line: summary.Entries + 1}
		}
		summary.Entries++
		summary.Head = hash
	}
}
