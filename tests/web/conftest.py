"""Real `findling serve` processes, a small folder and site for them to index, and Chromium."""

import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import pytest

from findling import Library

TOKEN = "correct-horse"

PDF = b"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R 4 0 R] /Count 2 /MediaBox [0 0 300 200]
  /Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /Contents 5 0 R>> endobj
4 0 obj <</Type /Page /Parent 2 0 R /Contents 6 0 R>> endobj
5 0 obj <</Length 42>> stream
BT /F 12 Tf 20 99 Td (Field guide) Tj ET
endstream endobj
6 0 obj <</Length 42>> stream
BT /F 12 Tf 20 99 Td (The pangolin) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF"""

FILES = {
    "otters.md": "# River otters\n\nAn otter hunts in the river. A dictionary of ripples.",
    "heron.txt": "A heron stands in the river.\n" + "It waits.\n" * 300 + "The heron strikes.",
    "titled.html": "<title>&lt;u&gt;badger&lt;/u&gt;</title><p>A badger digs &lt;u&gt;deep.</p>",
    "<u>badger.txt": "The badger sleeps.",
    "refresh.html": '<meta http-equiv="refresh" content="0; url=/about"><p>A stoat stays put.</p>',
    "script.svg": "<svg xmlns='http://www.w3.org/2000/svg'><script>document.title=1</script></svg>",
    "long.txt": "first marmot\n" + "filler words to pass over\n" * 9000 + "last marmot\n",
    "guide.pdf": PDF,
    "broken.pdf": b"%PDF-1.4 and no more",
    os.fsdecode(b"caf\xe9.txt"): "A wombat with an undecodable name.",
    **{f"voles/{n}.txt": f"vole number {n}" for n in range(25)},
}
PAGES = {
    "index.html": "<title>Pond</title><p>Life: <a href=newt.html>one</a> <a href=toad.html>two",
    "newt.html": "<title>Newts</title><p>A newt swims to the river. <a href=toad.html>Next</a>",
    "toad.html": "<title>Toads</title><p>A toad walks. <a href=newt.html>Back</a> <a href=/>Up</a>",
}


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


class Server(httpx.Client):
    """A client that carries the token, with the process that it talks to."""

    def __init__(self, index, *flags):
        command = [sys.executable, "-m", "findling", "--index", index, "serve", "--port", "0"]
        self._log = index.with_name(f"{id(self)}.log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, *flags], stdout=subprocess.PIPE, stderr=log, text=True
            )
        self.printed = self.process.stdout.readline().strip()
        assert self.printed, self._log.read_text()
        url = httpx.URL(self.printed)
        self.index = index
        self.home = str(url.copy_with(query=None))
        self.token = url.params.get("token")
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        super().__init__(base_url=self.home, headers=headers, trust_env=False, timeout=30)

    def stranger(self):
        return httpx.Client(base_url=self.home, trust_env=False)

    def hits(self, query):
        return self.get("/api/search", params={"q": query}).json()["hits"]

    def sources(self):
        return self.get("/api/sources").json()["sources"]

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not (outcome := condition()):
            assert time.monotonic() < deadline, self.sources()
            time.sleep(0.05)
        return outcome

    def settle(self):
        self.until(lambda: not any(source["activity"] for source in self.sources()))

    def stop(self):
        """End the process, and return what it wrote to standard error."""
        self.close()
        self.process.terminate()
        self.process.communicate(timeout=30)
        return self._log.read_text()


@contextmanager
def serving(index, *flags, browser=False):
    server = Server(index, *flags, *([] if browser else ["--no-browser"]))
    try:
        yield server
    finally:
        if server.process.returncode is None:
            assert "Traceback" not in server.stop()


@contextmanager
def hosting(folder):
    """A site on loopback, which notes the headers of each request."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.headers)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as host:
        threading.Thread(target=host.serve_forever, args=(0.02,)).start()
        url = f"http://127.0.0.1:{host.server_port}/"
        yield SimpleNamespace(url=url, folder=folder, requests=requests)
        host.shutdown()


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("animals"), FILES)


@pytest.fixture(scope="session")
def pond(tmp_path_factory):
    with hosting(write_files(tmp_path_factory.mktemp("pond"), PAGES)) as site:
        yield site


@pytest.fixture(scope="session")
def server(tmp_path_factory, files, pond):
    """It is shared, so tests leave its sources as they are."""
    index = tmp_path_factory.mktemp("served") / "index"
    with Library(index, languages=["english"]) as library:
        library.add(str(files), pond.url)
    with serving(index, "--token", TOKEN) as server:
        server.settle()
        yield server


@pytest.fixture
def start(tmp_path):
    """Start servers on this test's own index, `tmp_path / "index"`."""
    with ExitStack() as stack:
        yield lambda *flags, **how: stack.enter_context(serving(tmp_path / "index", *flags, **how))


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "notes", {"a.txt": "capybara", "deep/b.md": "# Lynx\nlynx"})


@pytest.fixture
def blog(tmp_path):
    """A site whose feed the test writes, with `blog.publish(*words)`."""

    def publish(*words):
        items = "".join(
            f"<item><title>{word}</title><link>{site.url}{word}.html</link></item>"
            for word in words
        )
        write_files(site.folder, {f"{word}.html": f"<p>All about the {word}" for word in words})
        feed = site.folder / "feed.xml"
        feed.write_text(f'<rss version="2.0"><channel><title>Blog</title>{items}</channel></rss>')
        os.utime(feed, (0, time.time() + 10 * len(words)))  # Last-Modified is in whole seconds.

    with hosting(tmp_path / "blog") as site:
        site.publish = publish
        yield site


@pytest.fixture(scope="module")  # Playwright's event loop must be gone before other tests run.
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        required = os.environ.get("FINDLING_REQUIRE_BROWSER") == "1"
        (pytest.fail if required else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(chromium):
    """Open the address that a server printed. A script error or a broken policy fails the test."""
    complaints = []

    def complain(message):
        if "Content Security Policy" in message.text:
            complaints.append(message.text)

    def visit(server, **options):
        page = stack.enter_context(chromium.new_context(base_url=server.home, **options)).new_page()
        page.on("pageerror", complaints.append)
        page.on("console", complain)
        page.goto(server.printed)
        return page

    with ExitStack() as stack:
        yield visit
    assert not complaints
