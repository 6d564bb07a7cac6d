"""The view Play and its coach, in Chromium."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import smackdown_env as sd
from in_a_browser import (
    HeldBack,
    at_both_widths,
    choose,
    held,
    press,
    start,
    worths,
    worths_by_command,
)
from screenshot import serving

pytestmark = pytest.mark.browser


def test_a_deal_by_keyboard_with_a_hint_and_the_coach(page, address):
    start(page, address, "bluff", "never")
    page.keyboard.press("h")
    expect(page.locator("#hint")).to_contain_text("What each action is worth")
    page.locator("#timid").focus()
    press(page, "d")
    expect(page.locator("#outcome")).to_have_text("You win 1 stake.")
    expect(page.locator("#others .card:not(.back)")).to_have_count(0)
    expect(page.locator("#next")).to_be_focused()
    hand = page.locator("#coach a").inner_text()
    page.locator("#coach a").press("Enter")
    expect(page.locator("#hand")).to_have_value(hand)
    expect(page.locator("#explanation")).to_contain_text("What each action is worth")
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
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 20})
    page.reload()
    expect(page.locator("#felt")).to_be_visible()
    assert (page.locator("#felt").inner_text(), page.locator("#score").inner_text()) == before
    with page.expect_popup() as opened:  # like a duplicated tab, it gets a copy of the storage
        page.evaluate("window.open(location.href)")
    expect(opened.value.locator("#play-message")).to_contain_text("Another tab")
    assert held(opened.value)["moves"] == 0
    assert held(opened.value)["id"] != held(page)["id"]


@pytest.mark.parametrize("delay", [0, 150])
def test_a_double_click_makes_one_move(page, address, delay):
    start(page, address, "bluff", "never")
    with page.expect_response("**/move"):
        page.locator("#timid").dblclick(delay=delay)
    page.wait_for_timeout(300)
    assert held(page)["moves"] == 1


def test_slow_work_shows_progress_and_does_not_block_play(page, address):
    other = page.context.new_page()
    other.goto(f"{address}#explore?game=trap&players=6&agent=random")
    expect(other.locator("#grade progress")).to_be_visible()
    start(page, address, "bluff", "never")
    press(page, "p")
    expect(other.locator("#grade")).to_contain_text("(exact)")


def test_a_reload_says_when_the_game_is_gone_and_keeps_one_that_is_not(page, address):
    start(page, address, "bluff", "never")
    press(page, "d")
    kept = held(page)["id"]
    page.route(f"**/api/games/{kept}", lambda route: route.abort(), times=1)
    page.reload()
    expect(page.locator("#score")).to_contain_text("after 1 deal.")
    assert held(page)["id"] == kept
    page.evaluate(f"sessionStorage.game = sessionStorage.game.replace('{kept}', 'gone')")
    page.reload()
    expect(page.locator("#play-message")).to_contain_text("no longer held your game")
    assert (held(page)["game"], held(page)["against"]) == ("bluff", ["never"])


def test_space_does_not_wipe_the_score(page, address):
    start(page, address, "bluff", "never")
    press(page, "d")
    before = held(page)
    page.keyboard.press("Space")
    page.wait_for_timeout(300)
    assert (held(page)["id"], held(page)["totals"]) == (before["id"], before["totals"])


def test_the_form_changes_nothing_until_it_is_sent(page, address):
    start(page, address, "bluff", "never")
    before = held(page)
    page.get_by_role("button", name="New game").click()
    choose(page, "#setup [name=game]", "tiny")
    page.keyboard.press("p")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#play-title")).to_have_text("bluff, 2 players")
    assert held(page) == before


def test_a_random_generated_game(page, address):
    open_new_game(page, address)
    page.get_by_role("button", name="Random game").click()
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#play-title")).to_have_text(re.compile(r"test-\d+, 2 players"))
    ladder = sd.Rules.preset(held(page)["game"]).deck.combinations
    expect(page.locator("#ladder li")).to_have_text(list(ladder))


@pytest.mark.parametrize(("game", "opponent"), [("bluff", "threshold:Q-K"), ("tiny", "eager")])
def test_the_coachs_link_opens_the_figures_that_it_came_from(page, address, cli, game, opponent):
    start(page, address, game, opponent)
    press(page, "d" if "Declare" in page.locator("#bold").inner_text() else "c")
    coached = worths(page.locator("#coach"))
    page.locator("#coach a").click()
    expect(page.locator("#explanation")).to_contain_text("with the best response playing")
    assert worths(page.locator("#explanation")) == coached == worths_by_command(cli, page)
    choose(page, "[name=plays_on]", "agent")
    expect(page.locator("#explanation")).to_contain_text("with nash playing the rest")
    assert worths(page.locator("#explanation")) == worths_by_command(cli, page)


def test_the_coachs_link_keeps_the_opponents_memory(page, address):
    start(page, address, "tiny", "bayes")
    while (view := held(page))["deals"] < 12 or view["position"]:
        press(page, "n" if not view["position"] else "pf"[view["position"]["declarer"] is not None])
    coached = worths(page.locator("#latest .review").last)
    page.locator("#latest a").last.click()
    expect(page.locator("#explore-message")).to_contain_text("as it stood in deal 12")
    assert worths(page.locator("#explanation")) == coached


@at_both_widths
def test_a_hint_makes_one_recommendation_and_comes_into_view(page, address):
    start(page, address, "bluff", "eager", players=4)
    page.locator("#ask-hint").click()
    expect(page.locator("#hint .lead")).to_be_in_viewport()
    expect(page.locator("#hint")).not_to_contain_text("Chance of")
    expect(page.locator("#hint")).to_contain_text(re.compile(r"the declarer, \d:eager, is"))
    expect(page.locator("#outcome")).to_contain_text("Fold and lose at most 1")


def test_play_never_waits_for_the_coach(page, address):
    start(page, address, "bluff", "never", players=4)
    coach = HeldBack(page, "**/coach")
    for _ in range(3):
        press(page, "d"), press(page, "n")
    assert len(coach.waiting) == 3
    coach.release()
    expect(page.locator("#coach h3")).to_have_text("Deal 3")
    start(page, address, "trap", "eager")
    assert held(page)["game"] == "trap"


def open_new_game(page, address):
    page.goto(address)
    expect(page.locator("#felt")).to_be_visible()
    page.get_by_role("button", name="New game").click()


def test_start_waits_for_a_random_games_table(page, address):
    open_new_game(page, address)
    tables = HeldBack(page, "**/api/table?*")
    page.get_by_role("button", name="Random game").click()
    page.get_by_role("button", name="Start").click()
    tables.release()
    expect(page.locator("#play-title")).to_have_text(re.compile(r"test-\d+, 2 players"))
    assert held(page)["against"] == ["ed-large"]


def test_a_late_table_replaces_no_newer_choice_in_new_game(page, address):
    open_new_game(page, address)
    tables = HeldBack(page, "**/api/table?*")
    for game in ("test-17", "tiny"):
        page.select_option("#setup [name=game]", game)
    page.select_option("#setup [name=opponent]", "never")
    tables.release()
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#play-title")).to_have_text("tiny, 2 players")
    assert held(page)["against"] == ["never"]


def test_a_stand_in_is_never_taken_for_a_choice_in_new_game(page, address):
    open_new_game(page, address)
    for name, value in {"game": "trap", "opponent": "ppo-trap", "players": 3}.items():
        choose(page, f"#setup [name={name}]", value)
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#play-about")).to_contain_text("mmd-trap-3p")
    page.get_by_role("button", name="New game").click()
    choose(page, "#setup [name=players]", 2)
    expect(page.locator("#setup [name=opponent]")).to_have_value("ppo-trap")


def test_the_table_tells_of_the_wager_and_the_penalty_and_the_coach_of_its_deal(page, address):
    start(page, address, "tiny", "never")
    expect(page.locator("#outcome")).to_have_text(re.compile("bet 4 more.*a further 1"))
    press(page, "d"), press(page, "n")
    expect(page.locator("#coach h3")).to_have_text("Deal 1")
    page.locator("#coach a").click()
    expect(page.locator("#explanation")).to_contain_text("nash does not adapt to this opponent")


@pytest.mark.parametrize(
    ("game", "opponent", "players"), [("classic", "threshold:A-A", 2), ("bluff", "never", 4)]
)
def test_the_coachs_total_is_the_sum_of_its_lines(page, address, game, opponent, players):
    start(page, address, game, opponent, players)
    while held(page)["position"] and held(page)["moves"] < 4:
        press(page, "p")
    if held(page)["position"]:
        press(page, "d")
    total = float(page.locator("#given-away").inner_text())
    lines = re.findall(r"\d+\.\d+", " ".join(page.locator("#coach .verdict").all_inner_texts()))
    assert total == pytest.approx(sum(map(float, lines))) and (total > 0 or game == "classic")


@pytest.mark.parametrize("deck", ["9-10-J-Q-K-A_suits4_hand2_9.10-J", "Q-K-A_suits4_hand1_Q.K-K"])
def test_after_a_restart_an_open_tab_plays_the_new_game(page, deck):
    """The first of these has the name of the game before it, and the second has another."""
    with serving("--deck=9-10-J-Q-K-A_suits4_hand2_K.A-A", "--wager=4") as (address, _):
        page.goto(address)
        expect(page.locator("#ladder li")).to_have_text(["K", "A-A"])
    with serving(f"--deck={deck}", "--wager=2", f"--port={urlsplit(address).port}"):
        page.locator("#timid").click()
        expect(page.locator("#play-message")).to_contain_text("no longer held your game")
        expect(page.locator("#ladder li")).to_have_text(deck.split("_")[-1].split("."))
        expect(page.locator("#outcome")).to_have_text(re.compile("bet 2 more|play for 3"))


SLOW_TO_REVIEW = """
import time

def policy(observations, masks):
    time.sleep(0.3 * (len(masks) > 1))  # in play it is asked about one hand at a time
    return masks * [1, 0, 1]
"""


def test_a_long_review_shows_its_lines_as_they_come_and_lets_others_through(
    page, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "slow.py").write_text(SLOW_TO_REVIEW)
    with serving("slow:policy") as (address, _):
        start(other := page.context.new_page(), address, "tiny", "never")
        press(other, "d")
        expect(other.locator("#given-away")).to_be_visible()  # now the solver is compiled
        start(page, address, "tiny", "slow:policy")
        view = held(page)
        while view["deals"] < 60:
            made = {"action": "pass" if view["position"] else "deal", "moves": view["moves"]}
            view = page.request.post(f"{address}api/games/{view['id']}/move", data=made).json()
        page.reload()
        expect(page.locator("#earlier .review").first).to_be_attached()
        press(other, "n"), press(other, "d")
        expect(other.locator("#coach")).to_contain_text("gave away in 2 deals")
        expect(page.locator("#coach progress")).to_be_visible()


def test_the_coach_and_explore_recover_from_a_failed_request(page, address):
    start(page, address, "tiny", "never")
    for path in ("**/coach", "**/api/hand?*"):
        page.route(path, lambda route: route.abort())
    press(page, "d")
    expect(page.locator("#coach")).to_contain_text("not answering")
    page.unroute("**/coach")
    page.locator("#coach a").click()
    expect(page.locator("#hand-status")).to_contain_text("not answering")
    expect(page.locator("#hand")).not_to_have_attribute("aria-invalid", "true")
    expect(page.locator("#explanation")).not_to_contain_text("Choose a hand")
    page.unroute("**/api/hand?*")
    expect(page.locator("#explanation .lead")).to_be_visible()
    expect(page.locator("#offline")).to_be_hidden()


def test_an_earlier_deals_line_can_be_opened(page, address):
    start(page, address, "classic", "eager")
    hand = held(page)["position"]["hand"]
    press(page, "p")
    while (view := held(page))["position"] or view["deals"] < 2:
        press(page, "d" if view["position"] else "n")
    page.locator("#earlier summary", has_text="Deal 1:").click()
    page.locator("#earlier details[open] a").first.click()
    expect(page.locator("#hand")).to_have_value(hand)


@pytest.mark.parametrize("page", [360], indirect=True)
def test_on_a_phone_the_result_of_a_call_is_in_view_after_a_hint(page, address):
    start(page, address, "bluff", "eager", players=4)
    page.locator("#ask-hint").click()
    expect(page.locator("#hint .lead")).to_be_in_viewport()
    page.locator("#bold").click()
    expect(page.locator("#outcome")).to_have_text(re.compile("You (win|lose)|Nobody"))
    expect(page.locator("#status")).to_be_in_viewport(ratio=1)
    assert (
        page.locator("#status").bounding_box()["y"] >= page.locator(".top").bounding_box()["height"]
    )


def test_nash_at_three_players_comes_with_its_caveat(page, address):
    start(page, address, "tiny", "nash", players=3)
    expect(page.locator("#play-about")).to_contain_text("can still lose")


def test_a_right_choice_at_a_simulated_table_is_approved(page, address):
    start(page, address, "bluff", "eager", players=4)
    page.locator("#ask-hint").click()
    expect(advice := page.locator("#hint .lead")).to_contain_text("is the better choice")
    press(page, advice.inner_text()[0].lower())
    expect(page.locator("#latest")).to_contain_text("Simulated")
    expect(page.locator("#latest .verdict")).to_have_text("That was the better choice.")
