"""The page in Chromium."""

import json
import re
import shlex
import shutil
from decimal import Decimal
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from playwright.sync_api import expect

import smackdown_env as sd
from screenshot import chromium, serving
from smackdown_agents.kinds import PRETRAINED

pytestmark = pytest.mark.browser
NAME = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return str(shutil.copy(PRETRAINED["mmd-bluff"], tmp_path_factory.mktemp("page") / NAME))


@pytest.fixture(scope="module")
def address(own):
    with serving(own) as (address, _):
        yield address


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def seeded(route):
    route.continue_(post_data=route.request.post_data_json | {"seed": 0})


at_both_widths = pytest.mark.parametrize("page", [1280, 320], indirect=True)


@pytest.fixture
def page(browser, request):
    """It fails the test on an error in a script, a request to another host, or a wide page."""
    width = getattr(request, "param", 1280)
    context, faults = browser.new_context(viewport={"width": width, "height": 640}), []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda it: "//127.0.0.1:" in it.url or faults.append(it.url))
    context.route("**/api/games", seeded)
    context.set_default_timeout(120_000)
    yield (page := context.new_page())
    assert page.evaluate("document.documentElement.scrollWidth") == width
    context.close()
    assert faults == []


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


def test_slow_work_shows_progress_and_does_not_block_play(page, address):
    other = page.context.new_page()
    other.goto(f"{address}#explore?game=trap&players=6&agent=random")
    expect(other.locator("#grade progress")).to_be_visible()
    start(page, address, "bluff", "never")
    press(page, "p")
    expect(other.locator("#grade")).to_contain_text("(exact)")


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


def test_an_unknown_agent_or_game_in_the_address_gets_a_notice(page, address):
    page.goto(f"{address}#explore?game=poker&agent=own-9&place=5")
    expect(page.locator("#explore-message p")).to_have_text(
        [re.compile("game “poker”"), re.compile("agent “own-9”"), re.compile("place “5”")]
    )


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


def test_a_stand_in_is_never_taken_for_a_choice_in_new_game(page, address):
    open_new_game(page, address)
    for name, value in {"game": "trap", "opponent": "ppo-trap", "players": 3}.items():
        choose(page, f"#setup [name={name}]", value)
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#play-about")).to_contain_text("mmd-trap-3p")
    page.get_by_role("button", name="New game").click()
    choose(page, "#setup [name=players]", 2)
    expect(page.locator("#setup [name=opponent]")).to_have_value("ppo-trap")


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


@pytest.mark.parametrize("view", ["play", "explore?game=tiny&agent=random"])
@pytest.mark.parametrize("page", [360], indirect=True)
def test_large_text_on_a_phone_does_not_scroll_sideways(page, address, view):
    start(page, address, "bluff", "eager", players=4)
    page.keyboard.press("h")
    page.goto(f"{address}#{view}")
    expect(page.locator("#hint .lead" if view == "play" else ".mistakes")).to_be_visible()
    page.evaluate("document.documentElement.style.fontSize = '200%'")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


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


def test_arrows_only_move_through_the_games(page, address):
    page.goto(f"{address}#explore?game=tiny&agent=eager")
    expect(game := page.locator("#question [name=game]")).to_have_value("tiny")
    for key, name in (("ArrowDown", "test-0"), ("ArrowUp", "tiny")):
        game.press(key)
        expect(page.locator("#rules-title")).to_have_text(f"The rules of {name}")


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
