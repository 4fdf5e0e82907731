package paths

import (
	"strings"
	"testing"
)

func TestOf(t *testing.T) {
	for file, want := range map[string]Class{
		"/": 0, "/etc/app/app.ini": 0, "/etc/sshfs.conf": 0, "/bootstrap": 0, "/hostfsx/boot": 0, "/var/log/password-reset.log": 0, "/srv/a/.env.example": 0,
		"/srv/a/.env.prod": Secret, "/srv/a/tls.key.bak": Secret, "/home/a/.aws/credentials": Secret, "/home/a/.aws/config": 0,
		"/hostfs/etc/shadow": Secret | Access | Vital | Closed, "/etc/passwd": Access | Vital,
		"/root/.ssh/work": Secret | Access | Closed, "/root/.ssh/authorized_keys": Access | Closed,
		"/proc/1/environ": Secret | System | Closed, "/proc/1/status": System | Closed, "/dev/nvme0n1": Vital | Secret | System | Closed, "/dev/shm/a": Closed,
		"/etc/cron.d/a": Startup, "/srv/a/.git/hooks/x": Startup, "/etc/apt/sources.list": System, "/srv/a/Dockerfile.dev": Code,
		"/var/www/a/index.php": Public | Code, "/etc/nginx/static/a.conf": WebConfig, "/var/lib/mysql/ibdata1": Data,
	} {
		if got := Of(file); got != want {
			t.Errorf("%s: got %010b, want %010b", file, got, want)
		}
	}
}

func TestPatternsAndTrees(t *testing.T) {
	for pattern, want := range map[string]bool{
		"/etc/s*adow": true, "/*/*": true, "/home/*/.ss?/*": true, "/srv/*.pe?": true, "/srv/.*": true, "/srv/id_*": true, "/etc/nginx/ssl/*": true,
		"/srv/app/*": false, "/var/log/*.log": false, "/etc/*.conf": false, "/etc/ssh/*.pub": false, "/etc/ssl/certs/*": false,
	} {
		if MatchesSecret(pattern) != want {
			t.Errorf("MatchesSecret(%s) is not %v", pattern, want)
		}
	}
	for dir, want := range map[string]bool{
		"/": true, "/etc": true, "/e*": true, "/home/a": true, "/home/a/.aws": true, "/proc/1": true, "/hostfs/root": true,
		"/etc/nginx": false, "/var/log": false, "/var/log/*": false, "/proc/sys": false, "/home/a/app": false,
	} {
		if HoldsSecrets(dir) != want {
			t.Errorf("HoldsSecrets(%s) is not %v", dir, want)
		}
	}
}

// A read of a hidden place must ask, or it would run and report a false error.
func TestEveryHiddenPlaceIsASecret(t *testing.T) {
	for _, place := range SecretPlaces("/srv/ops") {
		if file := strings.ReplaceAll(place, "*", "x"); !Of(file).Has(Secret) {
			t.Errorf("%s is hidden, but not a secret", file)
		}
	}
}
