import gymnasium
import numpy as np
import pytest

import smackdown_env as sd
from support import DECLARE, DRAW, ENV_ID, PASS

GOLD = (255, 207, 74)
DEAL = {"dealer": 1, "hands": ["Q K 5 10", "A A A 3"], "stock": "9"}


def test_a_playthrough_in_text():
    env = sd.env("trap", render_mode="ansi", view="player_0")
    env.reset(seed=0, options=DEAL)
    env.step(DRAW)
    assert [line for line in env.render().splitlines() if line.strip("-")] == [
        "Round 1 of 6   Stock 43   Pot 2",
        "> player_0    5   9  10   Q   K   Dirty play (Q-K)",
        "  player_1   ##  ##  ##  ##       <dealer>",
        "player_0 to declare or pass",
    ]
    env.step(DECLARE)
    assert [line for line in env.render().splitlines() if line.strip("-")][1:] == [
        "  player_0    5   9  10   Q   K   Dirty play (Q-K)  <declared, -2>",
        "* player_1    3  [A] [A]  A       Double ace (A-A)  <dealer, +2>",
        "player_0 declared: player_1 won with Double ace (A-A)",
    ]


def test_a_spectator_sees_every_hand():
    env = sd.env(render_mode="ansi")
    env.reset(seed=0, options=DEAL)
    assert "##" not in env.render()


def test_the_picture_marks_the_winning_cards():
    env = sd.env(render_mode="rgb_array")
    env.reset(seed=0, options=DEAL)
    env.step(DRAW)
    before = (env.render() == GOLD).all(axis=2).sum()
    env.step(DECLARE)
    assert (env.render() == GOLD).all(axis=2).sum() > before + 2 * 1500


@pytest.mark.parametrize("players", range(2, 13))
def test_every_table_size_to_the_end_of_the_stock(players):
    picture, text = (
        sd.env(num_players=players, on_tie="end", render_mode=mode)
        for mode in ("rgb_array", "ansi")
    )
    frames = []
    for env in (picture, text):
        env.reset(seed=players)
        frames.append(env.render())
        for action in [DRAW, PASS] * env.rules.turns:
            env.step(action)
    last = picture.render()
    assert (last.shape, last.dtype) == (frames[0].shape, np.uint8)
    assert (last != frames[0]).any()
    assert all(f"{agent} " in text.render() for agent in text.possible_agents)
    assert "Stock 0" in text.render()


def test_record_video(tmp_path):
    ffmpeg = pytest.importorskip("imageio_ffmpeg", reason="it comes with moviepy")
    env = gymnasium.make(ENV_ID, render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"))
    env.reset(seed=0, options=DEAL)
    env.step(DRAW)
    env.step(DECLARE)
    env.close()
    about, *frames = ffmpeg.read_frames(str(tmp_path / "videos/rl-video-episode-0.mp4"))
    assert (about["size"], len(frames)) == ((800, 420), 3)
