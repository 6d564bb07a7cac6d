"""The network `gated`, `optimizer=muon` and `precision=bfloat16`."""

import numpy as np
import pytest
import torch
from torch import nn

import smackdown_env as sd
import smackdown_training as st
from smackdown_agents import load
from smackdown_agents.network import chances_from
from smackdown_env.batch import Tables
from smackdown_env.game.any_game import ANY_GAME_LAYOUT
from smackdown_env.solver import exploitability
from smackdown_training.learners.models.choice import new_model
from smackdown_training.learners.models.gated import Features, Gated
from smackdown_training.learners.models.optimizers import optimizers_for
from smackdown_training.settings.reading import make_settings

SMALL = {"tables": 64, "reports": 1, "eval_deals": 100, "pictures": False, "quiet": True}


def observations_of(rules):
    return torch.tensor(Tables(rules, count=200, seed=0).reset().observations)


def test_renaming_the_ranks_changes_no_feature():
    seen = observations_of("train")
    renamed, order = seen.clone(), torch.randperm(13)
    for name in ("ranks", "deck", "ladder"):
        part = ANY_GAME_LAYOUT[name]
        renamed[:, part] = seen[:, part].view(200, -1, 13)[..., order].flatten(1)
    assert not renamed.equal(seen) and Features()(renamed).equal(Features()(seen))


def test_the_cards_are_sorted_by_the_top_rungs_needs():
    rules = sd.Rules(wager=1, max_rounds=1, deck=sd.Deck("2 3 4", 2, 1, ["2-2", "4"]))
    top, lower = (rules.deck.needs[it] for it in (2, 1))
    seen = Tables([rules], count=1, seed=0).reset().observations
    rows = (2 * Features()(torch.tensor(seen))[0, -16 * 13 :]).view(16, 13)[:, :4].tolist()
    hand = [4 * seen[0, it] for it in (top.argmax(), lower.argmax(), 1)]
    assert rows[:2] == [[top.max(), 0, 0, 0], [0, lower.max(), 0, 0]]
    assert rows[7:9] == [[2, 2, 2, 0], [*hand, 0]]
    assert rows[9] == [max(0, top.max() - hand[0]), 0, 0, 0]


def test_an_input_that_no_game_uses_has_no_say_after_training():
    module, seen = Gated(sd.observation_size("train"), 3, [16, 16]), observations_of("train")
    optimizers = optimizers_for("muon", module)
    for _ in range(3):
        module(seen).square().mean().backward()
        for it in optimizers.values():
            it.step()
    used = module.features(seen).any(0)
    assert 50 < used.sum() < len(used) - 50 and module.first.weight.any(0).equal(used)


def test_muon_has_the_hidden_matrices_and_adamw_all_else():
    module = nn.Sequential(nn.Embedding(9, 8), nn.Linear(8, 6), nn.LayerNorm(6), nn.Linear(6, 3))
    found = optimizers_for("muon", module)
    shapes = {type(it): [w.shape for w in it.param_groups[0]["params"]] for it in found.values()}
    assert shapes == {
        torch.optim.Muon: [(6, 8)],
        torch.optim.AdamW: [(9, 8), (6,), (6,), (6,), (3, 6), (3,)],
    }


def test_bfloat16_rounds_what_is_learnt_from_and_nothing_that_is_graded():
    seen, settings = observations_of("train:3").numpy(), {"rules": "train:3", "algorithm": "ed"}
    full, mixed = (
        new_model(make_settings(settings | {"precision": it}), np.random.default_rng(0))
        for it in ("float32", "bfloat16")
    )
    nn.init.normal_(full.module.first.weight, std=0.1)
    mixed.move_to(full)
    assert np.array_equal(mixed.policy().scores(seen), full.policy().scores(seen))

    (exact, exact_backward), (rounded, rounded_backward) = full.forward(seen), mixed.forward(seen)
    assert rounded.dtype == np.float32 and 1e-4 < np.abs(rounded - exact).max() < 0.05
    assert np.array_equal(mixed.player().declaring(seen), chances_from(rounded[:, [2, 0, 1]]))
    for ours, theirs in zip(rounded_backward(exact), exact_backward(exact), strict=True):
        assert ours.dtype == torch.float32 and (ours - theirs).norm() < 0.05 * theirs.norm()


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["algorithm=mmd", "optimizer=muon"], "add network=gated"),
        (["network=gated", "optimizer=Muon"], "SB3 steps one optimiser"),
        (["algorithm=mmd", "network=torch.nn:Linear", "optimizer=muon"], "a hidden layer's matrix"),
        (["algorithm=nfsp", "precision=BFloat16"], "bfloat16 is for a torch network"),
        (["network=gated", "precision=bfloat16"], "SB3 learns only in float32"),
        (["algorithm=ed", "precision=float16"], "must be 'float32' or 'bfloat16'"),
        (["network=gate"], "must be gated or <module>:<callable>"),
    ],
)
def test_what_cannot_be_done_is_refused(refused, words, reason):
    assert reason in refused("train", "rules=tiny", *words)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "rules"), [("mmd", "train:3"), ("nfsp", "tiny"), ("psro", "tiny")]
)
def test_they_resume_exactly_and_gated_needs_no_trust(cli, interrupt, algorithm, rules):
    settings = {"rules": rules, "algorithm": algorithm, "network": "Gated", "optimizer": "muon"}
    settings |= {"oracle_steps": 900, "match_deals": 200} if algorithm == "psro" else {}
    settings |= SMALL | {"precision": "bfloat16", "steps": 3000, "exact": False}
    interrupt()
    with pytest.raises(KeyboardInterrupt):
        st.train(out="cut", **settings)
    game = sd.games(rules)[0] if ":" in rules else rules
    runs = st.train(resume="cut", quiet=True), st.train(**settings)
    assert len({exploitability(game, it.policy).upper for it in runs}) == 1


@pytest.mark.slow
def test_sb3_learns_with_gated(cli):
    run = st.train(rules="train:2", network="gated", steps=2000, exact=False, **SMALL)
    figures = [
        exploitability("test-3", it) for it in (run.policy, load(f"sb3:{run.folder}/model.zip"))
    ]
    assert np.allclose(figures[0].upper, figures[1].upper, atol=1e-5)
