"""The least that an HTTP server can do: read the body, and answer `/N` with N bytes. Prints its port."""

import socketserver


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        while first := self.rfile.readline():
            for line in iter(lambda: self.rfile.readline().strip().lower(), b""):
                if line.startswith(b"content-length:"):
                    first += b" " + line[15:]
            _, path, _, *length = first.split()
            self.rfile.read(int(length[0]) if length else 0)
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %s\r\n\r\n%s" % (path[1:], bytes(int(path[1:]))))


with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
    print(server.server_address[1], flush=True)
    server.serve_forever()
