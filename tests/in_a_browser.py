"""What the tests of the page do in Chromium."""

import json
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import expect

NAME = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=90_000)


at_both_widths = pytest.mark.parametrize("page", [1280, 320], indirect=True)


def start(page, address, game, opponent, players=2):
    page.goto(address)
    expect(page.locator("#felt")).to_be_visible()
    page.get_by_role("button", name="New game").click()
    for name, value in {"game": game, "players": players, "opponent": opponent}.items():
        choose(page, f"#setup [name={name}]", value)
    before = page.evaluate("sessionStorage.game")
    page.get_by_role("button", name="Start").click()
    while page.evaluate("sessionStorage.game") == before:
        page.wait_for_timeout(50)


def choose(page, select, value):
    """The form is drawn again once the server has described the table."""
    page.locator(select).evaluate("it => it.firstChild.dataset.old = true")
    page.select_option(select, str(value))
    expect(page.locator(f"{select} [data-old]")).to_have_count(0)


def press(page, key):
    with page.expect_response("**/move") as response:
        page.keyboard.press(key)
    expect(page.locator("#events li")).to_have_text((view := response.value.json())["events"])
    return view


class HeldBack:
    """Requests that wait until they are released, and are then answered last first."""

    def __init__(self, page, pattern):
        self.page, self.waiting, self.released = page, [], False
        page.route(pattern, lambda it: it.fallback() if self.released else self.waiting.append(it))

    def release(self):
        self.released = True
        for route in reversed(self.waiting):
            route.fulfill(response=route.fetch())
            self.page.wait_for_timeout(150)


def held(page):
    key = json.loads(page.evaluate("sessionStorage.game"))["id"]
    return page.request.get(f"{page.url.split('#')[0]}api/games/{key}").json()


def worths(panel):
    expect(figures := panel.locator("tr:has(.signed) .figure")).to_have_count(2)
    return [float(it.replace("\N{MINUS SIGN}", "-")) for it in figures.all_inner_texts()]


def worths_by_command(cli, page):
    """What `smackdown explain` says of the position in the address."""
    it = {name: values[0] for name, values in parse_qs(page.url.partition("?")[2]).items()}
    flags = ["--rules", it["game"], "--place", it["place"], "--against", it["against"], "--json"]
    flags += ["--answering"] * ("declarer" in it) + ["--best-plays-on"] * (it["plays_on"] == "best")
    found = json.loads(cli("explain", it["agent"], it["hand"], *flags).out)
    return pytest.approx([found[f"{it}_value"]["value"] for it in ("declare", "pass")], abs=6e-4)
