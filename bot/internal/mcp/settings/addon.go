package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/BurntSushi/toml"
)

// Addon is an entry of the catalogue.
type Addon struct {
	Name, Title, Description, Category string
	Server                             Server
	// Secrets says for each reference where its value comes from, and Login how to sign in.
	Secrets map[string]string
	Login   string
}

// Addons reads a catalogue. Its servers are checked like any other when they are added.
func Addons(catalogue fs.FS) ([]Addon, error) {
	files, err := fs.Glob(catalogue, "*.toml")
	if err != nil {
		return nil, err
	}
	addons := make([]Addon, len(files))
	for i, file := range files {
		decoded, err := toml.DecodeFS(catalogue, file, &addons[i])
		if err == nil {
			err = addons[i].check(file, decoded.Undecoded())
		}
		if err != nil {
			return nil, fmt.Errorf("the add-on %s is faulty: %w", file, err)
		}
	}
	return addons, nil
}

func (a Addon) check(file string, unknown []toml.Key) error {
	switch {
	case len(unknown) > 0:
		return fmt.Errorf("there is no field named %s", unknown[0])
	case a.Name+".toml" != file || a.Title == "" || a.Description == "" || a.Category == "":
		return errors.New("it needs its file's name, a title, a description and a category")
	case a.Server.URL == "" && !a.Server.Pinned():
		return errors.New("its version is not pinned")
	case !slices.Equal(a.Server.Secrets(), slices.Sorted(maps.Keys(a.Secrets))):
		return errors.New("secrets must explain exactly the references that the server has")
	case len(a.Server.AutoApprove) > 0 && a.Login == "":
		return errors.New("autoApprove is only for signing in, which login must explain")
	default:
		return CheckName(a.Name)
	}
}
