"""`smackdown train`."""

from argparse import Namespace

from smackdown_env.errors import SmackdownError
from smackdown_training.runs.loop import Stopped
from smackdown_training.runs.training import resume_run, start_run
from smackdown_training.settings.games import OF_A_GAME
from smackdown_training.settings.reading import load_settings


def run(args: Namespace) -> int:
    flags = {name: getattr(args, name, None) for name in ("seed", *OF_A_GAME)}
    overrides = args.overrides + [f"{name}={it}" for name, it in flags.items() if it is not None]
    if args.resume and (overrides or args.config or args.out):
        raise SmackdownError("--resume takes the run's own settings, and no other arguments")
    try:
        if args.resume:
            resume_run(args.resume, args.trust_code)
        else:
            start_run(load_settings(args.config, overrides), args.out, args.command)
    except Stopped as stopped:
        return 128 + (stopped.signal or 0)
    return 0
