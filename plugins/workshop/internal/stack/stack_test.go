package stack

import (
	"maps"
	"slices"
	"testing"
)

func TestRecipesFollowTheFiles(t *testing.T) {
	t.Parallel()
	type files = map[string]string
	const pip = "python -m venv .venv && .venv/bin/pip install -r requirements.txt"
	for _, c := range []struct {
		files files
		kind  Kind
		want  Recipe
	}{
		{files{"compose.yml": "", "Dockerfile": ""}, Compose, Recipe{Port: 8080}},
		{files{"Dockerfile": "FROM a\nEXPOSE 1\nFROM b\nexpose $P 53/udp 90/tcp 91", "go.mod": ""}, Dockerfile, Recipe{Port: 90}},
		{files{"package.json": `{"scripts":{"start":"a; b","build":"c"}}`, "package-lock.json": ""}, Node, Recipe{"npm ci && npm run build", "npm start", 3000}},
		{files{"package.json": "{", "index.js": "", "yarn.lock": ""}, Node, Recipe{"yarn install", "node index.js", 3000}},
		{files{"package.json": "{}"}, Node, Recipe{"npm install", "", 3000}},
		{files{"requirements.txt": "FastAPI\nuvicorn", "app/main.py": ""}, Python, Recipe{pip, "python -m uvicorn app.main:app --host 0.0.0.0 --port $PORT", 8000}},
		{files{"requirements.txt": "Django", "manage.py": "", "package.json": ""}, Python, Recipe{pip, "python manage.py runserver --noreload 0.0.0.0:$PORT", 8000}},
		{files{"main.py": ""}, Python, Recipe{"", "python main.py", 8000}},
		{files{"go.mod": "", "cmd/web/main.go": ""}, Go, Recipe{"go build -buildvcs=false -o .app ./cmd/...", "./.app", 8080}},
		{files{"public/index.php": ""}, PHP, Recipe{"", "php -S 0.0.0.0:$PORT -t public", 8080}},
		{files{"index.html": ""}, Static, Recipe{"", "httpd -f -v -p $PORT -h .", 8080}},
		{files{"notes.txt": ""}, Shell, Recipe{Port: 8080}},
	} {
		names := Files(slices.Collect(maps.Keys(c.files)))
		if got := names.Recipe(names.Kind(), func(name string) string { return c.files[name] }); names.Kind() != c.kind || got != c.want {
			t.Errorf("%v: got %s %+v, want %s %+v", names, names.Kind(), got, c.kind, c.want)
		}
	}
}
