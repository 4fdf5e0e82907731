// Package stack tells from a project's files how it is installed and started.
package stack

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Kind is a way to run a project.
type Kind string

// The kinds. All but the first two name one of the workshop's images.
const (
	Compose    Kind = "compose"
	Dockerfile Kind = "dockerfile"
	Node       Kind = "node"
	Python     Kind = "python"
	Go         Kind = "go"
	PHP        Kind = "php"
	Static     Kind = "static"
	Shell      Kind = "shell"
)

// usualPort is for a project that does not name one.
const usualPort = 8080

// Files are the paths of a project's regular files, relative to it.
type Files []string

// First returns the first of the names that is a file, or "".
func (f Files) First(names ...string) string {
	for _, name := range names {
		if slices.Contains(f, name) {
			return name
		}
	}
	return ""
}

// ComposeFile returns the file that Compose would choose, or "".
func (f Files) ComposeFile() string {
	return f.First("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
}

func (f Files) index() string {
	return f.First("index.html", "public/index.html", "dist/index.html", "site/index.html", "www/index.html", "docs/index.html")
}

// Kind returns how the project is run: by its own recipe, if it has one.
func (f Files) Kind() Kind {
	switch {
	case f.ComposeFile() != "":
		return Compose
	case f.First("Dockerfile") != "":
		return Dockerfile
	default:
		return f.Language()
	}
}

// Language returns the kind of image that has the project's tools. Node comes
// late, as projects in other languages keep a package.json for their assets.
func (f Files) Language() Kind {
	switch {
	case f.First("go.mod") != "":
		return Go
	case f.First("requirements.txt", "pyproject.toml", "manage.py", "app.py", "main.py") != "":
		return Python
	case f.First("composer.json", "index.php", "public/index.php") != "":
		return PHP
	case f.First("package.json", "server.js") != "":
		return Node
	case f.index() != "":
		return Static
	default:
		return Shell
	}
}

// Recipe holds shell commands for a container. They are built from fixed
// words and plain file names, never from a file's text.
type Recipe struct {
	// Install may be empty. Start is empty if the files do not tell, and
	// otherwise listens on $PORT where the program allows it.
	Install, Start string
	Port           int
}

// Env returns the variables that a kind's commands rely on.
func (k Kind) Env() []string {
	if k == Python {
		return []string{"PATH=/work/.venv/bin:/usr/local/bin:/usr/bin:/bin", "PYTHONUNBUFFERED=1"}
	}
	return nil
}

// Recipe works out a kind's commands. Read returns a file's text, or "".
func (f Files) Recipe(kind Kind, read func(name string) string) Recipe {
	switch kind {
	case Dockerfile:
		return Recipe{Port: cmp.Or(exposed(read("Dockerfile")), usualPort)}
	case Node:
		return f.node(read)
	case Python:
		return f.python(read)
	case Go:
		return f.golang()
	case PHP:
		return Recipe{Start: "php -S 0.0.0.0:$PORT -t " + path.Dir(f.First("public/index.php")), Port: usualPort}
	case Static:
		return Recipe{Start: "httpd -f -v -p $PORT -h " + path.Dir(f.index()), Port: usualPort}
	default:
		return Recipe{Port: usualPort}
	}
}

// exposed returns the first TCP port of a Dockerfile's last stage, or 0.
func exposed(dockerfile string) (port int) {
	for line := range strings.Lines(strings.ToLower(dockerfile)) {
		words := strings.Fields(line)
		if len(words) > 1 && words[0] == "from" {
			port = 0
		}
		if len(words) > 1 && words[0] == "expose" {
			for _, word := range words[1:] {
				if number, err := strconv.ParseUint(strings.TrimSuffix(word, "/tcp"), 10, 16); err == nil {
					port = cmp.Or(port, int(number))
				}
			}
		}
	}
	return port
}

func (f Files) node(read func(string) string) Recipe {
	recipe := Recipe{Port: 3000}
	var manifest struct{ Scripts map[string]string }
	if f.First("package.json") != "" {
		_ = json.Unmarshal([]byte(read("package.json")), &manifest) // npm explains a broken one better.
		recipe.Install = map[string]string{
			"": "npm install", "package-lock.json": "npm ci", "pnpm-lock.yaml": "npx --yes pnpm install", "yarn.lock": "yarn install",
		}[f.First("package-lock.json", "pnpm-lock.yaml", "yarn.lock")]
	}
	if manifest.Scripts["build"] != "" {
		recipe.Install += " && npm run build"
	}
	switch main := f.First("server.js", "index.js", "app.js", "index.mjs"); {
	case manifest.Scripts["start"] != "":
		recipe.Start = "npm start"
	case strings.HasPrefix(manifest.Scripts["preview"], "vite"):
		recipe.Start = "npm run preview -- --host 0.0.0.0 --port $PORT"
	case main != "":
		recipe.Start = "node " + main
	}
	return recipe
}

func (f Files) python(read func(string) string) Recipe {
	recipe := Recipe{Port: 8000}
	var needs string
	if list := f.First("requirements.txt", "pyproject.toml"); list != "" {
		needs = strings.ToLower(read(list))
		recipe.Install = "python -m venv .venv && .venv/bin/pip install " + map[string]string{"requirements.txt": "-r requirements.txt", "pyproject.toml": "."}[list]
	}
	main := f.First("app.py", "main.py", "server.py", "app/main.py")
	module := strings.ReplaceAll(strings.TrimSuffix(main, ".py"), "/", ".")
	switch {
	case f.First("manage.py") != "":
		recipe.Start = "python manage.py runserver --noreload 0.0.0.0:$PORT"
	case main == "":
	case strings.Contains(needs, "streamlit"):
		recipe.Start = "python -m streamlit run " + main + " --server.address 0.0.0.0 --server.port $PORT"
	case strings.Contains(needs, "uvicorn") || strings.Contains(needs, "fastapi["):
		recipe.Start = "python -m uvicorn " + module + ":app --host 0.0.0.0 --port $PORT"
	case strings.Contains(needs, "flask"):
		recipe.Start = "python -m flask --app " + module + " run --host 0.0.0.0 --port $PORT"
	default:
		recipe.Start = "python " + main
	}
	return recipe
}

func (f Files) golang() Recipe {
	target := "./cmd/..."
	if f.First("main.go") != "" || !slices.ContainsFunc(f, func(name string) bool { return strings.HasPrefix(name, "cmd/") }) {
		target = "."
	}
	return Recipe{Install: "go build -buildvcs=false -o .app " + target, Start: "./.app", Port: usualPort}
}
