"""`smackdown evaluate`: it prints and draws what `smackdown_training.evaluate` finds."""

from argparse import Namespace
from pathlib import Path

from smackdown_agents.specs import own_task
from smackdown_env.errors import SmackdownError
from smackdown_env.game.task import Task
from smackdown_env.policies.actor import is_actor
from smackdown_env.solver.limits import is_quick, why_no_quick_equilibrium
from smackdown_env.storage import write_atomically
from smackdown_training.commands.flags import task_from
from smackdown_training.console import note, say_verbatim
from smackdown_training.evaluation.evaluating import OPTIONS, evaluate
from smackdown_training.evaluation.regret import Regret
from smackdown_training.evaluation.results import Evaluation
from smackdown_training.reports.figures import free_path
from smackdown_training.reports.pictures import draw_agent, draw_list, draw_regrets, draw_strategy
from smackdown_training.reports.text import show_evaluation, show_matches
from smackdown_training.runs.folder import new_folder

_BASELINE_DEALS = 100_000


def run(args: Namespace) -> None:
    task = Task.of(task_from(args, own_task(args.agent)), series=args.series)
    if args.plots:
        args.plots.mkdir(parents=True, exist_ok=True)
    options = {name: it for name, it in vars(args).items() if name in OPTIONS}
    if args.series and not args.resume:  # its report is always saved, and an actor's choices too
        options["out"] = args.out or args.plots or new_folder(Path("runs"), "series")
    # If the solver is slow, the simulated results go first.
    slow = task.game is not None and not is_quick(task.game) and not args.json

    def after_matches(report: Evaluation) -> None:
        if args.plots:
            _draw_agent(report, args.plots)
        if slow:
            show_matches(report, by_place=True)

    report = evaluate(
        task,
        args.agent,
        args.against,
        exact=not args.no_exact,
        quiet=False,
        after_matches=after_matches,
        **options,
    )
    if args.json:
        say_verbatim(report.to_json())
    else:
        show_evaluation(report, matches_shown=slow)
    _save(report, options["out"], args)


def _draw_agent(report: Evaluation, folder: Path) -> None:
    if is_actor(report.entrant.policy):
        raise SmackdownError("--plots is no part of an actor's matches: see --choices")
    drawn = draw_agent(folder, report.agent, report.entrant, report.task, keep_others=True)
    note(f"Drew {' and '.join(map(str, drawn))}")


def _save(report: Evaluation, out: Path | None, args: Namespace) -> None:
    if out:
        out.mkdir(parents=True, exist_ok=True)
        names = {"audit.json": report.audit, "regret.json": report.regrets, "report.json": True}
        path = out / next(name for name, part in names.items() if part)
        write_atomically(path := free_path(path) if report.regrets else path, report.to_json())
        note(f"Wrote {path}")
    if not (folder := args.plots or out):
        return
    if report.audit:
        picture, charts = free_path(folder / "strategy.png"), report.audit.counted_charts()
        draw_strategy(picture, report.agent, charts, report.audit.rules, audited=True)
    elif report.regrets:
        # Its picture takes the number that its report has just been given, if it can.
        picture = (
            folder / path.with_suffix(".png").name
            if folder == out
            else free_path(folder / "regret.png")
        )
        draw_regrets(picture, report.task.games[0], _beside_nash(report, args))
    elif report.games:
        picture = free_path(folder / "games.png")
        draw_list(picture, report.agent, report.task, report.games)
    else:
        return
    note(f"Drew {picture}")


def _beside_nash(report: Evaluation, args: Namespace) -> dict[str, dict[str, Regret]]:
    lines = {spec: {report.agent: it} for spec, it in report.regrets.items()}
    if not why_no_quick_equilibrium(report.task.games[0]) and report.agent != "nash":
        how = {"episodes": max(24, _BASELINE_DEALS // args.series), "seed": args.seed}
        baseline = evaluate(report.task, "nash", list(lines), exact=False, **how)
        for spec, each in lines.items():
            each["nash"] = baseline.regrets[spec]
    return lines
