import io

import numpy as np
import torch
from sb3_contrib import MaskablePPO

import smackdown_training as st
from smackdown_env.game.choices import assorted_choices
from smackdown_training.learners.sb3.learner import SB3Learner
from smackdown_training.sb3 import as_policy
from smackdown_training.settings.reading import load_settings, make_settings
from support import TINY

SETTINGS = {"rules": "bluff", "max_rounds": 1, "tables": 64, "batch_size": 128, "averaging": 1}


def test_the_average_is_the_mean_of_the_weights_and_is_what_is_saved():
    learner, biases = SB3Learner(make_settings(SETTINGS)), []
    for _ in range(4):
        learner.update(0)
        biases.append(learner.model.policy.action_net.bias.detach().clone())
    torch.testing.assert_close(learner.average.action_net.bias, torch.stack(biases).mean(dim=0))
    saved = MaskablePPO.load(io.BytesIO(learner.files()["model.zip"]))
    seen = assorted_choices(learner.rules)
    np.testing.assert_allclose(as_policy(saved).ask(seen), learner.policy().ask(seen), atol=1e-5)
    assert torch.equal(learner.model.policy.action_net.bias, biases[-1])

    again = SB3Learner(make_settings(SETTINGS))
    again.restore(learner.state())
    assert torch.equal(again.average.action_net.bias, learner.average.action_net.bias)


def test_a_run_can_skip_its_pictures(tmp_path):
    small = {"steps": 512, "reports": 1, "eval_deals": 100, "pictures": False}
    run = st.train(out=tmp_path / "run", quiet=True, **SETTINGS, **small)
    assert (run.folder / "results.json").exists()
    assert not list(run.folder.glob("*.png"))


def test_the_saved_model_has_its_optimisers_state():
    learner = SB3Learner(load_settings(None, [*TINY, "averaging=0.5"]))
    learner.update(0)
    saved = MaskablePPO.load(io.BytesIO(learner.files()["model.zip"]))
    theirs, ours = (it.policy.optimizer.state_dict()["state"] for it in (saved, learner.model))
    assert theirs.keys() == ours.keys() != set()
    assert all(theirs[at]["exp_avg"].equal(ours[at]["exp_avg"]) for at in ours)
