"""The view Explore, in Chromium."""

import json
import re
import shlex
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from in_a_browser import HeldBack, choose, worths, worths_by_command

pytestmark = pytest.mark.browser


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
    expect(page.locator("#hand-status")).to_contain_text("5 cards of rank A")


def test_explore_opens_an_agent_at_its_own_game(page, address, own):
    page.goto(f"{address}#explore")
    expect(page.locator("#grade .big")).to_have_text(re.compile(r"0\.0077\d+ \(exact\)"))
    expect(page.locator(".mistakes")).to_contain_text("A group of hands")
    page.goto(f"{address}#explore?game=bluff&players=3&agent={quote(own)}")
    expect(page.locator("#explanation .notice")).to_contain_text("was made for bluff")


def test_only_the_server_reads_cards(page, address):
    page.goto(f"{address}#explore?game=trap&agent=random")
    page.get_by_label("Or type it").fill("2♠ 3h 5 t В j")
    page.get_by_label("Or type it").press("Enter")
    page.get_by_role("button", name="Add A").click()
    expect(page.locator("#held button")).to_have_text(["2", "3", "5", "10", "J", "J", "A"])
    page.get_by_role("button", name="Remove 3").click()
    expect(page.locator("#hand")).to_have_value("2 5 10 J J A")


def test_building_a_hand_from_nothing(page, address):
    page.goto(f"{address}#explore?game=trap&agent=nash")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#explanation")).to_have_text("Add 5 more cards.")
    for name in "QK23":
        page.get_by_role("button", name=f"Add {name}").click()
    expect(page.locator("#explanation")).to_have_text("Add 1 more card.")
    expect(page.locator("#hand-status")).to_be_empty()
    expect(page.locator("#grade")).to_contain_text("(exact)")
    expect(page.locator("#mistakes")).to_contain_text("It makes none")


def test_the_chart_and_the_back_button(page, address):
    page.goto(f"{address}#explore?game=trap&agent=random")
    cell, hands = page.get_by_role("button", name=re.compile("^Q-K in round 2")), []
    for _ in range(3):
        cell.click()
        hands.append(page.locator("#hand").input_value())
        expect(page.locator("#held button")).to_have_text(hands[-1].split())
        expect(page.locator("#explanation .lead")).to_be_in_viewport()
    assert len(set(hands)) == 3
    expect(page.locator('#chart [tabindex="0"]')).to_have_count(1)
    cell.press("ArrowUp")
    expect(page.get_by_role("button", name=re.compile("^A-A in round 2"))).to_be_focused()
    page.go_back()
    expect(page.locator("#hand")).to_have_value(hands[1])


def test_mistakes_follow_against_and_open_as_they_were_judged(page, address, cli):
    page.goto(f"{address}#explore?game=tiny&agent=random&against=threshold:A")
    command = shlex.split(page.locator("#mistakes code").inner_text())
    listed = json.loads(cli(*command[1:], "--deals", 99, "--json").out)["results"][0]["mistakes"]
    losses = [f"{it['loss']:.5f}" for it in listed]
    expect(page.locator("#mistakes td.figure")).to_have_text(losses)
    expect(page.locator("#explanation .lead")).to_be_visible()
    for at, mistake in enumerate(listed):
        # Two mistakes may have one hand. The old figures are gone once the new are asked for.
        with page.expect_request("**/api/explain?*"):
            page.locator("#mistakes a").nth(at).click()
        expect(page.locator("#hand")).to_have_value(mistake["example"])
        declaring, passing = shown = worths(page.locator("#explanation"))
        assert shown == worths_by_command(cli, page)
        assert (declaring > passing) == mistake["should_declare"]


def test_each_typed_hand_is_a_step_and_nothing_stale_stays(page, address):
    page.goto(f"{address}#explore?game=trap&agent=random")
    expect(page.locator("#explanation .lead")).to_be_visible()
    for hand in ("2 4 6 8 9", "2 4 6 8 K", "2 4 6 8 x"):
        page.get_by_label("Or type it").fill(hand)
        page.get_by_label("Or type it").press("Enter")
        page.wait_for_url(f"**hand={hand.replace(' ', '+')}")
    expect(page.locator("#hand-status .error")).to_be_visible()
    expect(page.locator("#held button, #explanation .bars")).to_have_count(0)
    page.go_back()
    expect(page.locator("#held button")).to_have_text(list("2468K"))
    expect(page.locator("#hand-status")).to_be_empty()
    page.go_back()
    expect(page.locator("#held button")).to_have_text(list("24689"))
    page.get_by_role("button", name="Remove 4").press("Enter")
    expect(page.locator("#held button")).to_have_text(list("2689"))
    expect(page.get_by_role("button", name="Remove 6")).to_be_focused()


def test_an_unknown_agent_or_game_in_the_address_gets_a_notice(page, address):
    page.goto(f"{address}#explore?game=poker&agent=own-9&place=5")
    expect(page.locator("#explore-message p")).to_have_text(
        [re.compile("game “poker”"), re.compile("agent “own-9”"), re.compile("place “5”")]
    )


@pytest.mark.parametrize("pause", [0, 600])
def test_a_late_table_replaces_no_newer_choice_in_explore(page, address, pause):
    page.goto(f"{address}#explore?game=trap&agent=random")
    expect(page.locator("#explanation .lead")).to_be_visible()
    tables = HeldBack(page, "**/api/table?*")
    page.get_by_role("button", name="Random game").click()
    page.select_option("#question [name=game]", "tiny")
    page.get_by_label("Or type it").fill("K Q")
    page.wait_for_timeout(pause)
    tables.release()
    expect(page.locator("#held button")).to_have_text(["Q", "K"])
    expect(page.locator("#question [name=game]")).to_have_value("tiny")
    expect(page.locator("#question [name=agent]")).to_have_value("random")
    if pause:  # all that was done while the server was busy is one step
        page.go_back()
        expect(page.locator("#question [name=game]")).to_have_value("trap")


@pytest.mark.parametrize(
    ("hand", "message"), [("2 3 4 5 6 7 8 9 10 J Q", "11 cards"), ("4 7 9 Q K 11", "not a card")]
)
def test_a_fault_in_the_hand_is_told_beside_the_field(page, address, hand, message):
    page.goto(f"{address}#explore?game=trap&agent=random")
    expect(page.locator("#explanation .lead")).to_be_visible()
    page.get_by_label("Or type it").fill(hand)
    expect(page.locator("#hand-status")).to_contain_text(message)
    expect(page.locator("#hand")).to_have_attribute("aria-invalid", "true")


def test_a_fifth_ace_can_be_taken_back(page, address):
    page.goto(f"{address}#explore?game=trap&agent=random&hand=2")
    for count in range(2, 7):
        page.get_by_role("button", name="Add A").click()
        expect(page.locator("#held button")).to_have_count(count)
    expect(page.locator("#hand-status")).to_contain_text("5 cards of rank A")
    page.get_by_role("button", name="Remove A").first.click()
    expect(page.locator("#explanation .lead")).to_contain_text("Double ace")


def test_a_stand_in_is_never_taken_for_a_choice_in_explore(page, address):
    page.goto(f"{address}#explore?game=trap&agent=ppo-trap&against=nash&place=1&plays_on=best")
    expect(page.locator("#explanation")).to_contain_text("with the best response playing")
    choose(page, "#question [name=players]", 3)
    for name in "79":
        page.get_by_role("button", name=f"Add {name}").click()
        page.wait_for_url(re.compile(f"hand=.*{name}"))
    page.go_back()
    choose(page, "#question [name=players]", 2)
    for name, value in {"agent": "ppo-trap", "against": "nash", "place": "1"}.items():
        expect(page.locator(f"#question [name={name}]")).to_have_value(value)


def test_another_game_keeps_the_place_and_who_plays_on(page, address):
    page.goto(f"{address}#explore?game=TINY&agent=Random&place=1&plays_on=best")
    expect(page.locator("#explanation .lead")).to_be_visible()
    expect(page.locator("#explore-message")).to_be_empty()
    choose(page, "#question [name=game]", "test-17")
    for name, value in {"agent": "random", "place": "1", "plays_on": "best"}.items():
        expect(page.locator(f"#question [name={name}]")).to_have_value(value)


def test_a_place_that_play_never_comes_to_gets_advice_that_can_be_followed(page, address):
    page.goto(f"{address}#explore?game=tiny&agent=eager&place=1&hand=Q+Q")
    expect(page.locator("#explanation")).to_contain_text("try another place")


def test_a_large_hand_at_classic_is_simulated(page, address):
    hand = "2 2 3 3 4 4 5 5 6 6 7 7 8 8 9 9 Q K".replace(" ", "+")
    page.goto(f"{address}#explore?game=classic&agent=eager&against=never&plays_on=best&hand={hand}")
    expect(page.locator("#explanation")).to_contain_text("95% intervals, with eager playing")


@pytest.mark.parametrize("pause", [0, 600])
@pytest.mark.parametrize("button", ["Clear", re.compile("^A-A in round 3")])
def test_a_hand_that_was_typed_with_no_enter_comes_back(page, address, pause, button):
    page.goto(f"{address}#explore?game=trap&agent=random")
    expect(page.locator(".heat")).to_be_visible()
    page.get_by_label("Or type it").fill("2 4 6 8 9")
    page.wait_for_timeout(pause)
    page.get_by_role("button", name=button).click()
    expect(page.locator("#hand")).not_to_have_value("2 4 6 8 9")
    page.go_back()
    expect(page.locator("#hand")).to_have_value("2 4 6 8 9")


def test_explore_offers_only_what_can_be_played(page, address):
    def offered(query, name):
        page.goto(f"{address}#explore?agent=eager&{query}")
        return expect(page.locator(f"#question [name={name}] option"))

    offered("game=test-17", "players").to_have_text([str(it) for it in range(2, 10)])
    offered("game=trap&players=12", "place").to_have_count(4)  # the stock has four cards
    offered("game=bluff&players=12&place=11", "declarer").to_have_text(
        [f"call or fold to place {it}" for it in range(4)]
    )


def test_arrows_only_move_through_the_games(page, address):
    page.goto(f"{address}#explore?game=tiny&agent=eager")
    expect(game := page.locator("#question [name=game]")).to_have_value("tiny")
    for key, name in (("ArrowDown", "test-0"), ("ArrowUp", "tiny")):
        game.press(key)
        expect(page.locator("#rules-title")).to_have_text(f"The rules of {name}")
