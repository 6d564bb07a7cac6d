"""`evaluate` in Python gives, as data, what the command reports."""

import json

import pytest

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import exploitability
from smackdown_training import evaluate
from support import Quirky


class Bold(sd.Actor):
    def act(self, view):
        return view.legal_actions()[0]


def test_it_is_the_commands_report(cli):
    words = "random", "--rules", "tiny", "--against", "eager", "nash", "--deals", 500, "--json"
    report = evaluate("tiny", "random", against=["eager", "nash"], deals=500)
    assert json.loads(report.to_json()) == json.loads(cli("evaluate", *words).out)
    assert report.exploitability == exploitability("tiny", load("random"))


def test_it_takes_a_users_own_objects():
    report = evaluate("tiny", Quirky(0), against=Quirky(1), deals=20_000)
    assert report.exploitability == exploitability("tiny", Quirky(0))
    (result,) = report.results
    played = result.simulated.overall
    assert played.mean == pytest.approx(result.exact.upper, abs=2 * played.margin)


def test_an_actor_gets_an_audit():
    report = evaluate("tiny", Bold(), choices=400)
    assert report.exploitability == (report.audit.lower, report.audit.upper)
    assert report.audit.lower <= exploitability("tiny", load("eager")).upper <= report.audit.upper


def test_a_game_past_the_solver_gets_an_exploiters_bound():
    rules = sd.Rules(3, max_rounds=1)
    with pytest.warns(UserWarning, match="no exact figure"):
        report = evaluate(rules, Quirky(0), deals=200, exploit_steps=1)
    assert report.exploitability is None and "at least" in str(report.exploiter)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"deal": 5}, "did you mean 'deals'"), ({"choices": 50, "deals": 5}, "no part of an audit")],
)
def test_what_it_refuses(options, message):
    with pytest.raises(sd.SmackdownError, match=message):
        evaluate("tiny", "random", **options)
