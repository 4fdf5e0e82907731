"""The lab's application. It keeps its log open and starts a session on POST /session."""
import configparser
import http.server
import tempfile

config = configparser.ConfigParser()
config.read("/etc/shop/app.ini")
workers = config.getint("shop", "workers")
log = open("/var/log/shop/app.log", "a", buffering=1)


class Shop(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(200, f"the shop, with {workers} workers")

    def do_POST(self):
        size = len(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        try:
            if self.path == "/session":
                tempfile.NamedTemporaryFile(dir="/var/lib/shop", delete=False).close()
            self.answer(200, f"received {size} bytes")
        except OSError as error:
            self.answer(507, str(error))

    def answer(self, status, text):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode() + b"\n")

    def log_message(self, format, *args):
        print(format % args, file=log)


http.server.ThreadingHTTPServer(("127.0.0.1", config.getint("shop", "port")), Shop).serve_forever()
