// Ordinary code that knows nothing of a proxy. Each row makes the run options that print or return one page.
const python = (code) => (url) => ({ lang: 'python3', code: `url = ${JSON.stringify(url)}\n${code}` });
const node = (code) => (url) => ({ lang: 'node', code: `const url = ${JSON.stringify(url)};\n${code}` });

export const PROGRAMS = {
  urllib: python('import urllib.request\nprint(urllib.request.urlopen(url).read().decode(), end="")'),
  requests: python('import requests\nreply = requests.get(url)\nreply.raise_for_status()\nprint(reply.text, end="")'),
  curl: (url) => ({ lang: 'sh', code: `curl -sS --fail '${url}'` }),
  'curl over SOCKS5': (url) => ({ lang: 'sh', code: `curl -sS --fail --proxy "$SOCKS_PROXY" '${url}'` }),
  "Node's fetch": node('fetch(url).then((reply) => reply.text()).then((text) => process.stdout.write(text))'),
  "Node's http and https": node(`require(url.split(':')[0]).get(url, (reply) => reply.pipe(process.stdout))`),
};

export const CLIENTS = {
  ...PROGRAMS,
  'a snippet': (url) => ({ code: `return (await fetch(${JSON.stringify(url)})).text()` }),
};

/** Ignores the proxy variables, and prints how each way out fails: TCP and UDP to a test's own ports, and DNS. */
export const goDirect = (tcpPort, udpPort) => ({
  lang: 'python3',
  code: `
import socket
def udp():
    with socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.settimeout(2)
        datagrams.connect(("127.0.0.1", ${udpPort}))
        datagrams.send(b"x")
        datagrams.recv(1)
for attempt in lambda: socket.create_connection(("127.0.0.1", ${tcpPort})), udp, lambda: socket.gethostbyname("site.test"):
    try:
        attempt()
    except OSError as error:
        print(type(error).__name__)
print(*(name for _, name in socket.if_nameindex()))`,
});

export const NO_WAY_OUT = 'ConnectionRefusedError\nConnectionRefusedError\ngaierror\nlo\n';
