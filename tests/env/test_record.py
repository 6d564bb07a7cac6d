import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import smackdown_env as sd
from support import DECLARE, DRAW, FIXTURES, any_game, random_states, seeds

LINE = "smackdown 1 | bluff | 2 5 9 J / Q K 3 10 | 7 declare, call | -5 +5"


def test_golden_playthroughs():
    lines = [it for it in (FIXTURES / "golden.txt").read_text().splitlines() if it[:1] == "s"]
    assert [it.to_text() for it in sd.Record.read_file(FIXTURES / "golden.txt")] == lines


@given(any_game(), seeds, st.sampled_from([0.02, 0.4]))
def test_a_record_reads_back_the_same(rules, seed, boldness):
    states = random_states(rules, seed, boldness)
    record = sd.Record(states[-1])
    assert sd.Record.read(record.to_text()) == sd.Record.read(record.to_json()) == record
    assert record.replay() == [it for it in states if it.current_player != sd.CHANCE]


def test_a_record_is_drawn_as_each_place_saw_it():
    record = sd.Record.read(LINE.replace("call | -5 +5", "fold"))
    assert [line for line in record.draw(view=1)[-1].splitlines() if line.strip("-")] == [
        "Round 1 of 6   Stock 43   Pot 6",
        "* place 0   ##  ##  ##  ##  ##   <declared, +1>",
        "  place 1    3  10   Q   K       Dirty play (Q-K)  <dealer, folded, -1>",
        "place 0 declared and won: nobody called",
    ]
    assert record.draw()[-1].count("##") == 9
    assert len(record.pictures()) == len(record.draw()) == 4


@pytest.mark.parametrize(
    "saved",
    [
        f"\ufeff{LINE}\r\n\r\n".encode(),
        f"# сдача\n  {LINE.upper()}  ".encode(),
        "Smackdown 1|Bluff wager = 4e0|2♠,5♥,9♦,J♣/q-k-3-T|7d Declare; Call|−5.0 5".encode(),
        LINE.rpartition("|")[0].encode(),
    ],
)
def test_records_as_people_save_them(saved, tmp_path):
    (tmp_path / "deals").write_bytes(saved)
    assert sd.Record.read_file(tmp_path / "deals") == [sd.Record.read(LINE)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("smackdown 1", "smackdown 2", "upgrade"),
        ("smackdown 1 |", "", "is not a record"),
        ("bluff", "trap", "may not DECLARE"),
        ("-5 +5", "-1 +1", r"pay \[-5.0, 5.0\]"),
        (", call", "", "stop before"),
        ("call", "call, fold", "over before 'fold'"),
        ("call", "pass", "call or fold"),
        ("9 J", "9", "dealt 4 cards"),
        ("| 7", "| " + "7" * 5000, "4,096 characters"),
        (LINE, "{", "not valid JSON"),
        (LINE, json.dumps({"rules": 1}), "JSON record has"),
    ],
)
def test_bad_records_name_their_line(old, new, message, tmp_path):
    (tmp_path / "deals").write_text(f"{LINE}\n{LINE.replace(old, new)}")
    with pytest.raises(sd.SmackdownError, match=f"line 2: .*{message}"):
        sd.Record.read_file(tmp_path / "deals")


def test_an_env_keeps_the_records_of_void_deals_too():
    env = sd.env()
    env.reset(seed=0, options={"dealer": 1, "hands": ["A A 2 3", "A A Q K"], "stock": "9"})
    env.step(DRAW), env.step(DECLARE)
    assert [it.to_text() for it in env.records()] == [
        "smackdown 1 | classic | A A 2 3 / A A Q K | 9 declare | 0 0"
    ]
    with pytest.raises(sd.SmackdownError, match="finished deal"):
        sd.Record(env.current_state())


TEXT = "smackdown 1 | classic | 2 5 9 J / Q 3 3 7 | 7 pass, K declare | -1 +1"
JSON = '{"rules": "classic", "hands": ["2 5 9 J", "Q 3 3 7"], "moves": ["7 pass", "K declare"]}'


@pytest.mark.parametrize(
    "typed",
    [
        f'{TEXT} # it\'s a "comment" | with a bar',
        TEXT.replace("-1 +1", "-1, +1"),
        TEXT.replace("classic", "trap, penalty=0, max_rounds=none"),
        TEXT.replace("smackdown 1", "smackdown 1.0"),
        JSON,
        JSON.replace("{", '{"format_version": 1.0, "note": "#1", ') + " # so",
        JSON.replace("hands", "Hands"),
    ],
)
def test_records_as_people_type_and_join_them(typed, tmp_path):
    one = f"\ufeff# a file\r\n{typed}"
    (tmp_path / "joined").write_bytes(f"{one}\r\n{one}{one}\ufeff{typed}".encode())
    assert sd.Record.read_file(tmp_path / "joined") == [sd.Record.read(TEXT)] * 4


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (TEXT.replace("classic", "trap penalty=5 penalty=1").encode(), "'penalty' is given twice"),
        (JSON.replace("{", '{"rules": "trap", ').encode(), "'rules' is given twice"),
        (TEXT.replace("-1 +1", "-1,0 +1,0").encode(), "comma in a number"),
        (TEXT.encode("utf-16"), "Out-File -Encoding utf8"),
    ],
)
def test_ambiguous_records_are_refused_with_the_cause(saved, message, tmp_path):
    (tmp_path / "file").write_bytes(saved)
    with pytest.raises(sd.SmackdownError, match=message):
        sd.Record.read_file(tmp_path / "file")
