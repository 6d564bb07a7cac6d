"""The README's picture of the page:  python scripts/screenshot.py PICTURE"""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, expect, sync_playwright

_OFF_THE_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def serving(*words: str) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    """`smackdown web`, on a free port unless the `words` name one, and its address."""
    web = "-m", "smackdown_training", "web", "--port=0", "--no-browser"
    command = [sys.executable, *web, *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            yield re.findall(r"http://\S+", server.stdout.readline())[0], server
        finally:
            server.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    """The one on the PATH, or else Playwright's own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=_OFF_THE_NETWORK
        )


def main(path: str) -> None:
    with serving() as (address, _), chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 760})
        wanted = {"game": "bluff", "players": 2, "opponents": ["mmd-bluff"], "seed": 7}
        while (started := page.request.post(f"{address}api/games", data=wanted)).status == 202:
            page.wait_for_timeout(200)
        page.add_init_script(f"sessionStorage.setItem('game', {started.text()!r})")
        page.goto(address)
        for _deal in range(3):
            expect(page.locator("#felt")).to_be_visible()
            if page.locator("#next").is_visible():
                with page.expect_response("**/move"):
                    page.keyboard.press("n")
            with page.expect_response("**/move"):
                page.locator("#bold").click()
            expect(page.locator("#next")).to_be_visible()
        expect(page.locator("#latest .bars")).to_be_visible(timeout=120_000)
        page.mouse.move(0, 0)
        page.screenshot(path=path, full_page=True)


if __name__ == "__main__":
    main(sys.argv[1])
