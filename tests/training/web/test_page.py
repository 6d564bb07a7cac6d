"""What both views of the page must do, in Chromium."""

import re
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from in_a_browser import NAME, at_both_widths, choose, press, start
from screenshot import serving

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("view", ["play", "explore?game=bluff&agent=never"])
@at_both_widths
def test_it_fits_and_every_control_has_a_name(page, address, own, view):
    start(page, address, "bluff", own, players=12)
    page.goto(f"{address}#{view}")
    expect(page.locator("#felt" if view == "play" else ".heat")).to_be_visible()
    tree = page.locator("body").aria_snapshot()
    assert not re.findall(r"- (?:button|combobox|textbox|link)(?: \[.*)?:?$", tree, re.M)
    assert NAME in tree
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_the_rules_are_on_the_page(page, address):
    page.goto(address)
    expect(page.locator("#felt")).to_be_visible()
    page.get_by_role("button", name="Rules").press("Enter")
    rows = page.locator("#combinations li")
    expect(rows.nth(3)).to_have_text(re.compile("^4.*Royal rumble flush"))
    expect(page.locator("#rules")).to_contain_text("the stock has 44 cards")
    assert len({it.bounding_box()["x"] for it in rows.all()}) == 1


def test_the_page_says_when_the_server_is_gone(page):
    with serving() as (address, _):
        start(page, address, "bluff", "never")
    page.keyboard.press("p")
    expect(page.locator("#offline")).to_be_visible()


@pytest.mark.parametrize(("view", "agent"), [("play", "opponent"), ("explore", "agent")])
def test_what_the_user_chose_comes_back_wherever_it_fits(page, address, own, view, agent):
    page.goto(f"{address}#{view}")
    form = "#setup" if view == "play" else "#question"
    if view == "play":
        expect(page.locator("#felt")).to_be_visible()
        page.get_by_role("button", name="New game").click()
    agent, players = f"{form} [name={agent}]", f"{form} [name=players]"
    expect(page.locator(agent)).to_have_value(own)
    for count, expected in ((3, "mmd-bluff-3p"), (2, own)):
        choose(page, players, count)
        expect(page.locator(agent)).to_have_value(expected)
    choose(page, agent, "never")
    choose(page, players, 12)
    expect(page.locator(agent)).to_have_value("never")


@pytest.mark.parametrize("view", ["play", "explore?game=tiny&agent=random"])
@pytest.mark.parametrize("page", [360], indirect=True)
def test_large_text_on_a_phone_does_not_scroll_sideways(page, address, view):
    start(page, address, "bluff", "eager", players=4)
    page.keyboard.press("h")
    page.goto(f"{address}#{view}")
    expect(page.locator("#hint .lead" if view == "play" else ".mistakes")).to_be_visible()
    page.evaluate("document.documentElement.style.fontSize = '200%'")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_figures_are_shown_as_a_person_would_add_them(page):
    with serving("--rules=tiny", "--penalty=0.1", "--wager=0.2", "eager") as (address, _):
        page.goto(address)
        for _ in range(12):
            page.locator("#bold").click()
            expect(page.locator("#next")).to_be_visible()
            assert not re.search(
                r"\d\.\d\d", " ".join(page.locator("#score, #outcome").all_inner_texts())
            )
            while not press(page, "n")["position"]:
                pass
        expect(page.locator("#given-away")).to_be_visible()
        charges = []
        for line in page.locator("#coach .review:has(.bars)").all():
            text = line.text_content().replace("\N{MINUS SIGN}", "-")
            chosen, other, *charged = map(Decimal, re.findall(r"-?\d+\.\d+", text))
            charges += charged
            assert sum(charged) == max(0, other - chosen)
        assert charges
