package redact

import "strings"

// Made-up credentials, assembled so that secret scanners pass over this file.
const (
	random   = "q7Xk2LmZ9vBn4RtY8wPc3HdF6sJa1GeU5oNi"
	keyLine  = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7Zk3pQm1xYt9u"
	keyBegin = "-----BEGIN RSA " + "PRIVATE KEY-----"
	keyEnd   = "-----END RSA " + "PRIVATE KEY-----"
	keyBody  = keyLine + "\n" + keyLine + "\nAb3dEf=="
	key      = keyBegin + "\n" + keyBody + "\n" + keyEnd
)

// marked holds texts with exactly what must be hidden between « and ».
var marked = []string{
	"before\n«" + key + "»\nafter",
	"«" + keyBegin + "\n" + keyBody + "»",
	"«" + keyBegin + "\n" + keyLine + "\nMIIE»\n... 40 lines left out ...\nDone.",
	"«" + keyBody + "\n" + keyEnd + "»\nafter",
	"the end of the file:\n«Yt9u\n" + keyBody + "\n" + keyEnd + "»",
	"a.pem:1:«" + keyBegin + "\na.pem-2-" + keyLine + "\na.pem-3-" + keyLine + "»\n",
	"«" + keyBegin + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0F1E2D3C\n\n" + keyLine + "»",
	`{"key": "«` + strings.ReplaceAll(key, "\n", `\n`) + `»\n", "id": 4}`,
	"«" + strings.ReplaceAll(key, "\n", "\r\n") + "»\r\n",
	"«-----BEGIN PGP " + "PRIVATE KEY BLOCK-----\n\n" + keyLine + "\n-----END PGP PRIVATE KEY BLOCK-----»",
	"tls.key: «LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQpNSUlFdlFJQkFEQU5C»",

	"id «AKIA" + "IOSFODNN7EXAMPLE» used", "«sk-" + "proj-" + random + "»", "with «sk-" + "ant-api03-" + random + "».",
	"«ghp_" + random + "»", "«github_pat_" + "11A_" + random + "»", "«glpat-" + random + "»", "«xoxb-" + "1234-5678-" + random + "»",
	"«xapp-" + "1-A1-2-" + random + "»", "«AIza" + "Sy_" + random + "»", "«AIza" + "SyAb1-" + random + "»", "«sk_live_" + random + "»",
	"«1234567890:AA" + "Hk2LmZ9vBn4RtY8wPc3HdF6sJa1GeU-_x»",
	`Post "https://api.telegram.org/bot«1234567890:AA` + `Hk2LmZ9vBn4RtY8wPc3HdF6sJa1GeU-_x»/getMe": EOF`,
	"got «eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiIxIn0." + random + "».",
	`"line\n«ghp_` + random + `»"`, "\x1b[01;31m«ghp_" + random + "»\x1b[m", "x%3D«ghp_" + random + "»",
	"https://hooks.slack.com/services/«T000/B000/" + random + "»",

	"root:«$6$saltsalt$" + random + "./x»:19000:0:99999:7:::", "ann:«$y$j9T$abc$" + random + "»:1::", "web:«$apr1$ab12cd34$q7Xk2LmZ9vBn4RtY8wPc3H»",
	"«$2b$12$" + random + "»", "«$argon2id$v=19$m=65536,t=3,p=4$c2FsdA$" + random + "»",

	"postgres://app:«s3cr3t»@db:5432/app", "redis://:«s3cr3t»@cache", "amqp://a:«p@ss»@mq/vhost", "amqp://a:«pass/w0rd»@mq/vhost", "mongodb+srv://a:«12ab»@c.example/x",
	"origin\thttps://«" + random + "»@git.example/a.git (fetch)", `"mysql:\/\/a:«s3cr3t»@db\/x"`, "app:«s3cr3t»@tcp(db:3306)/app",

	"db.example:5432:app:ann:«x1»", "MAILGUN_KEY=«key-1»",
	"DB_PASSWORD=«hunter2»\nDB_HOST=db", "export API_KEY='«a b c»' # live", `SECRET_KEY_BASE="«a\"b»"`, "PGPASSWORD=«abc» psql -h db",
	"DB_PASSWORD=«a;b=c&dd=e)»", "DB_PASSWORD=«correct horse battery»", "MYSQL_PWD=«x1»", "SMTP_PASS=«x1»", "DB_PASSWORD_PROD=«x1»", "API_KEY2=«x1»",
	"AWS_SECRET_ACCESS_KEY=«wJalr/K7MDENG/bPxRfiCY»", "APP_KEY=«base64:abc=»", "DB_PASSWORD=«$ecret»", "PASSWORD=«12345678»",
	"A=1\x00TOKEN=«a b»\x00HOME=/root\x00", `["POSTGRES_PASSWORD=«a b»", "PATH=/bin"]`, "    - MYSQL_ROOT_PASSWORD=«x1»", `Environment="API_TOKEN=«x1»"`,
	"app/.env:3:DB_PASSWORD=«x1»", "level=info password=«x1» user=ann", "spring.datasource.password=«x1»", "//npm.example/:_authToken=«x1»",
	`{"password":"«x1»","user":"ann"}`, `{"apiKey": "«x1»", "clientSecret": "«y2»"}`, `{\"password\":\"«x1»\",\"a\":1}`, `{'token': '«x1»'}`, `{"password": «1234», "a": 1}`,
	`{"auth": "«YW5uOmh1bnRlcjI=»"}`, "{User:ann Password:«hunter2»}",
	"db:\n  password: «two words» # note\n  host: db", "  - api_key: \"«x1»\"", "token: «abcdef»", "password: '«it''s»'", "client-key-data: «abc=»",
	"a:\n  password: |\n    «line one\n    line two»\n  host: db", "- name: DB_PASSWORD\n  value: «x1»\n- name: A\n  value: b",
	"{\"name\": \"API_TOKEN\",\n \"value\": \"«x1»\"}", `<add key="DbPassword" value="«x1»"/>`, "<password>«x1»</password>", `<db password="«x1»"/>`,
	`<property name="hibernate.connection.password">«x1»</property>`, `<entry key='apiToken'>«x1»</entry>`,
	"[client]\npassword = «a b»\nuser = ann", "PrivateKey = «abc+/=»", "aws_secret_access_key = «abc»", `password = """«x1»"""`,
	"define('DB_PASSWORD', '«x1»');", `define( "AUTH_SALT",   "«a b»" );`, "'password' => '«x1»',", "$cfg['password'] = '«x1»';", `$db_pass = "«x1»";`,
	"requirepass «foobared»", "machine h login ann password «hunter»", "  password «hunter»", "ENV DB_PASSWORD «x1»", "fastcgi_param DB_PASSWORD «x1»;",
	"app --password=«x1» --port 1", "app --api-key «x1» -v", "app --token '«a b»'", "java -Ddb.password=«x1» -jar a.jar", "[\"--password\",\n  \"«x1»\"]",
	"mysql -u root -p«x1» app", "mysqldump -p'«a b»' app", "sshpass -p «x1» ssh -p 22 h", "redis-cli -h c -a «x1» ping", "docker login -u a -p «x1»",
	"curl -u ann:«x1» https://h", "curl --user 'ann:«a b»' https://h", "mysql \\\n  -p«x1»", "openssl rsa -passin pass:«x1»",
	"Authorization: Bearer «abc.def»", "> authorization: Basic «YW5uOng=»", `curl -H "Authorization: token «abc»" h`, `{"Authorization":["Bearer «abc»"]}`,
	`proxy_set_header Authorization "Basic «YW5uOng=»";`, "X-Api-Key: «abc»", "curl -H 'X-Auth-Token: «abc»' h", "Cookie: «sid=1; a=b»", "sent Bearer «" + random + "» twice",
	"GET /a?token=«abc»&page=2 HTTP/1.1", "/a?x=1&access_token=«abc» 200", "https://h/a?key=«abc»&sig=«d%2F»", "user=ann&password=«x1»&next=/",
	"Server=db;User Id=sa;Password=«a b»;Encrypt=true", "Driver=x;Uid=a;Pwd=«x1»;", "host=db password=«x1» sslmode=require", "AccountName=a;AccountKey=«abc==»;",
	"CREATE USER a IDENTIFIED BY '«x1»';", "ALTER ROLE a WITH PASSWORD '«x1»';", "generated root password: «Xy1!z»", "login with password: «hunter»",

	"user app on >«x1» ~* +@all", "ACL SETUSER app on >«x1»", "ldap_default_authtok = «x1»", "  stats auth admin:«x1»", "user admin insecure-password «x1»",
	"rocommunity «x1» 10.0.0.0/8", "smbclient -U ann%«x1» //h/s", "htpasswd -b -c /etc/users ann «x1»", "htpasswd -nbB ann «x1»", "echo 'ann:«a b»' | chpasswd",
	"rabbitmqctl add_user ann «x1»", `db.createUser({user:"a",pwd:"«x1»"})`, `{"pwd": "«x1»"}`, `{user:"a",password:"«x1»"}`, "Unseal Key 1: «abc+/=»",
	"[Note] A temporary password is generated for root@localhost: «x;1>z»", "\tsecret \"«abc==»\";", `set $api_key "«x1»";`, "DB_PASSWORD ?= «x1»",
	"DB_PASSWORD=«${DB_PASSWORD:-x1}»", "password = «get(x1»", "password = «config.x1»", "password: «!x1 y»", "# password: «the old one»", `token = «get_token("x1")»`,
}

// ordinary holds texts that must come through unchanged.
var ordinary = []string{
	"", "PasswordAuthentication no", "PermitEmptyPasswords no", "#PasswordAuthentication yes", "PermitRootLogin prohibit-password", "passwordauthentication no",
	"sshd[812]: Failed password for invalid user admin from 203.0.113.9 port 4022 ssh2", "Accepted password for ann", "passwd: password updated successfully",
	"sudo: ann : TTY=pts/0 ; PWD=/home/ann ; USER=root ; COMMAND=/bin/ls", "PWD=/root\nOLDPWD=/", "%sudo ALL=(ALL) NOPASSWD: ALL", "passwd: files systemd",
	"password required pam_unix.so", "password\t[success=1 default=ignore]\tpam_unix.so", "pam_unix(passwd:chauthtok): password changed for ann", "PASS_MAX_DAYS\t99999",
	"/etc/passwd:root:x:0:0:root:/root:/bin/bash", "cat: /run/secrets/db_password: No such file or directory", "-rw-r--r-- 1 root root 1 May 1 /etc/passwd",
	"Access denied for user 'a'@'h' (using password: YES)", "error: invalid token: signature has expired", "auth failed, bad token: expired", "Enter password: ",
	"could not read password: permission denied", `secret "web-tls" not found`, "unexpected token '}'", "Password expires\t: never", "--- PASS: TestA (0.00s)",
	"commit 3f786850e387550fdab836ed7e6dc881de23001b", "sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08", "550e8400-e29b-41d4-a716-446655440000",
	"proxy_pass http://127.0.0.1:3000;", "fastcgi_pass unix:/run/php.sock;", "server_tokens off;", "ssl_certificate_key /etc/ssl/private/a.key;",
	"max_tokens=4096", "token_ttl: 3600", "password_min_length = 12", "DB_PASSWORD_FILE=/run/secrets/db", "secretName: web-tls", "automountServiceAccountToken: false",
	"DB_PASSWORD=", `"DB_PASSWORD="`, "DB_PASSWORD=${DB_PASSWORD}", "password: $PASSWORD", `api_key = "${GEMINI_API_KEY}"`, "password: {{ vault_db }}", `"password": null`, "password: ********",
	"- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password", "secret:\n  name: a", `["password", "email"]`, "if password == other:",
	"docker login --password-stdin -u a", "mysql -u root -p app", "mysql -P3306", "ssh -p 22 h", "mkdir -p a", "psql --no-password app", "app --token --verbose",
	"https://example.com:8443/a@b", "http://[::1]:80/@a", "ssh://git@example.com:22/a.git", "git@example.com:a/b.git", "https://registry.example/@scope/pkg",
	"sk-ecdsa-sha2-nistp256@openssh.com", "disk-usage-report-2026-01-01-final", "task-" + random, "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + random + " ann@h",
	"-----BEGIN CERTIFICATE-----\n" + keyBody + "\n-----END CERTIFICATE-----", "a.go:4: const header = \"" + keyBegin + "\"\nb.go:9: return nil",
	`203.0.113.9 - - [01/May/2026:10:00:00 +0000] "GET /reset-password?lang=en HTTP/1.1" 200 512`, "awk '{print $1$2}'", "Authorization failed: no such user", "Bearer token missing",
	"daemon:*:19000:0:99999:7:::", "GPG_KEY=A035C8C19219BA821", "LoadCredential=tls:/etc/a", "set trailer.<token>.key",
	"- DB_PASSWORD=${DB_PASSWORD:?required}", "password: ${DB_PASSWORD:?must be set}", "API_TOKEN=${API_TOKEN:-}", "password=${db.password}", "password: !secret db",
	"token: ${{ secrets.GITHUB_TOKEN }}", "const token = req.headers.authorization;", "password = request.form['password']", "token = get_token(user)",
	"def login(user, password=None):", "password: str", "password: string;", "password = var.db_password", "existingSecret: shop-db", "PASSWORD_HASHER=argon2",
	"smtp_sasl_password_maps = hash:/etc/postfix/sasl_passwd", "credentials: include", "Defaults passwd_tries=3", "# password: the password to connect with",
	"SyntaxError: Unexpected token: '<'", `{"pwd": "/srv"}`, "htpasswd -c /etc/users ann", "user www-data;", "echo a:b | sort", "temporary failure: try again",
	"DB_PASSWORD=[REDACTED: password]", "Cookie: [REDACTED: cookie]",
}

func unmarked(text string) string { return strings.NewReplacer("«", "", "»", "").Replace(text) }
