package executor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Entries lists in order the names in a registry's directory, which need not
// exist. A file counts if it has the extension and its name passes the check.
func Entries(dir, extension string, check func(name string) error) ([]string, error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the registry cannot be read: %w", err)
	}
	var names []string
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), extension); ok && check(name) == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}
