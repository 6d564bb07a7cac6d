"""The page in Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from screenshot import chromium, serving
from smackdown_agents.specs import PRETRAINED

pytestmark = pytest.mark.browser
NAME = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    own = shutil.copy(PRETRAINED["ppo-trap"], tmp_path_factory.mktemp("page") / NAME)
    with serving(str(own)) as (address, _):
        yield address


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def seeded(route):
    route.continue_(post_data=route.request.post_data_json | {"seed": 0})


@pytest.fixture
def page(browser):
    """It fails the test on any error in a script, and on any request to another host."""
    context, faults = browser.new_context(), []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda it: "//127.0.0.1:" in it.url or faults.append(it.url))
    context.route("**/api/games", seeded)
    context.set_default_timeout(120_000)
    yield context.new_page()
    context.close()
    assert faults == []


def start(page, address, game, opponent, players=2):
    page.goto(address)
    expect(page.locator("#felt")).to_be_visible()
    for name, value in {"game": game, "players": players, "opponent": opponent}.items():
        page.select_option(f"#play-{name}", str(value))
    before = page.evaluate("sessionStorage.game")
    page.get_by_role("button", name="New game").click()
    while page.evaluate("sessionStorage.game") == before:
        page.wait_for_timeout(50)


def press(page, key):
    with page.expect_response("**/move") as response:
        page.keyboard.press(key)
    expect(page.locator("#events li")).to_have_text(response.value.json()["events"])


def held(page):
    return page.request.get(
        f"{page.url.split('#')[0]}api/games/{page.evaluate('sessionStorage.game')}"
    ).json()


def test_a_deal_by_keyboard_with_a_hint_and_the_coach(page, address):
    start(page, address, "bluff", "never")
    page.keyboard.press("h")
    expect(page.locator("#hint")).to_contain_text("What each action is worth")
    page.locator("#timid").focus()
    press(page, "d")
    expect(page.locator("#outcome")).to_have_text("You win 1 stake.")
    expect(page.locator("#others .card:not(.back)")).to_have_count(0)
    expect(page.locator("#next")).to_be_focused()
    hand, worth = (
        page.locator("#coach a").inner_text(),
        page.locator("#coach .figure").last.inner_text(),
    )
    page.locator("#coach a").press("Enter")
    expect(page.locator("#hand")).to_have_value(hand)
    expect(page.locator("#explanation")).to_contain_text(worth)
    page.go_back()
    expect(page.locator("#felt")).to_be_visible()
    press(page, "n")
    expect(page.locator("#bold")).to_contain_text("Declare")


def test_calling_and_folding(page, address):
    start(page, address, "bluff", "eager", players=5)
    while "Declare" in page.locator("#bold").inner_text():
        press(page, "d"), press(page, "n")
    press(page, "f")
    expect(page.locator("#you")).to_contain_text("folded")
    expect(page.locator("#others .back")).to_have_count(0)


def test_a_reload_keeps_the_game_and_another_tab_has_its_own(page, address):
    start(page, address, "bluff", "never")
    press(page, "d"), press(page, "n"), press(page, "p")
    before = page.locator("#felt").inner_text(), page.locator("#score").inner_text()
    page.reload()
    expect(page.locator("#felt")).to_be_visible()
    assert (page.locator("#felt").inner_text(), page.locator("#score").inner_text()) == before
    with page.expect_popup() as opened:  # like a duplicated tab, it gets a copy of the storage
        page.evaluate("window.open(location.href)")
    expect(opened.value.locator("#felt")).to_be_visible()
    assert held(opened.value)["moves"] == 0
    assert held(opened.value)["id"] != held(page)["id"]


@pytest.mark.parametrize("delay", [0, 150])
def test_a_double_click_makes_one_move(page, address, delay):
    start(page, address, "bluff", "never")
    with page.expect_response("**/move"):
        page.locator("#timid").dblclick(delay=delay)
    page.wait_for_timeout(300)
    assert held(page)["moves"] == 1


def test_exploring(page, address):
    page.goto(f"{address}#explore?game=trap&agent=eager&hand=Q+K+2+3+9")
    expect(page.locator("#grade")).to_contain_text("0.08038386 (exact)")
    page.get_by_role("button", name="Add A").click()
    expect(page.locator("#explanation")).to_contain_text("Dirty play (Q-K), in round 2")
    page.get_by_role("button", name="Remove K").click()
    expect(page.locator("#explanation")).to_contain_text("must pass")
    page.get_by_role("button", name=re.compile("^A-A in round 3")).click()
    expect(page.locator("#explanation")).to_contain_text("Double ace (A-A), in round 3")
    shared = page.context.new_page()
    shared.goto(page.url)
    expect(shared.locator("#explanation")).to_contain_text("Double ace (A-A), in round 3")
    page.get_by_label("Or type it").fill("a a a a a")
    expect(page.locator("#hand-error")).to_contain_text("5 cards of rank A")


def test_slow_work_shows_progress_and_does_not_block_play(page, address):
    other = page.context.new_page()
    other.goto(f"{address}#explore?game=trap&players=7&agent=random")
    expect(other.locator("#grade progress")).to_be_visible()
    start(page, address, "bluff", "never")
    press(page, "p")
    expect(other.locator("#grade")).to_contain_text("(exact)")


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("view", ["play", "explore?game=classic&agent=never"])
def test_it_fits_and_every_control_has_a_name(page, address, width, view):
    page.set_viewport_size({"width": width, "height": 800})
    start(page, address, "trap", "own-1", players=12)
    page.goto(f"{address}#{view}")
    expect(page.locator("#felt" if view == "play" else ".heat")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == width
    tree = page.locator("body").aria_snapshot()
    assert not re.findall(r"- (?:button|combobox|textbox|link)(?: \[.*)?:?$", tree, re.M)
    assert NAME in tree
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_the_rules_are_on_the_page(page, address):
    page.goto(address)
    expect(page.locator("#felt")).to_be_visible()
    page.get_by_role("button", name="Rules").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Royal rumble flush")


def test_the_page_says_when_the_server_is_gone(page):
    with serving() as (address, _):
        start(page, address, "bluff", "never")
    page.keyboard.press("p")
    expect(page.locator("#offline")).to_be_visible()
