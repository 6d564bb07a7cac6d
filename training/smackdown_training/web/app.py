"""The server's routes. Slow ones answer 202, with their progress, until their result is ready."""

import mimetypes
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.choices import declarer_for
from smackdown_env.game.rules import Rules
from smackdown_env.policies.policy import PlainPolicy, in_a_first_deal
from smackdown_env.solver.grading.explanation import checked_position
from smackdown_training.evaluation.as_data import as_plain
from smackdown_training.playing.coach import Coach
from smackdown_training.playing.human_game import HumanGame
from smackdown_training.web import explorer
from smackdown_training.web.catalogue import Catalogue
from smackdown_training.web.games import HeldGame, HeldGames, UnknownGameError
from smackdown_training.web.gate import Gate
from smackdown_training.web.jobs import BusyError, Job, Jobs, Pending


class NewGame(BaseModel):
    game: str
    players: int
    opponents: list[str]
    seed: int | None = None


class Move(BaseModel):
    action: Literal["declare", "pass", "deal"]
    moves: int


Asked = Annotated[explorer.Question, Query()]

# Some systems' own tables call a script plain text, which a browser will not run.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


def make_app(specs: Sequence[str], rules: Rules | None = None) -> FastAPI:
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    catalogue, games = Catalogue(specs, rules), HeldGames()
    app = FastAPI(openapi_url=None)
    app.add_middleware(Gate)
    for error in (SmackdownError, Pending, RequestValidationError):
        app.add_exception_handler(error, _as_response)
    app.get("/api/offer")(catalogue.describe)
    app.get("/api/table")(catalogue.describe_table)
    app.include_router(_play_routes(catalogue, games))
    app.include_router(_explore_routes(catalogue, games))
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def _as_response(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, Pending):
        return JSONResponse(error.progress, 202)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return JSONResponse({"error": f"{first['loc'][-1]}: {first['msg']}"}, 400)
    status = {UnknownGameError: 404, BusyError: 429}.get(type(error), 400)  # type: ignore[arg-type]
    return JSONResponse({"error": str(error)}, status)


def _play_routes(catalogue: Catalogue, games: HeldGames) -> APIRouter:
    routes = APIRouter(prefix="/api/games")
    seating, hints, reviews = Jobs(4), Jobs(2), Jobs(1)  # so that none waits for another

    @routes.post("")
    def start(wanted: NewGame) -> Any:
        rules = catalogue.rules(wanted.game, wanted.players)
        names, stand_in = catalogue.seats(wanted.opponents, rules), catalogue.stand_in_for(rules)
        needed = [*names, stand_in]
        policies = seating.result(
            (rules, *needed), lambda job: {it: catalogue.policy(it, rules, job) for it in needed}
        )
        human = HumanGame(rules, [(it, policies[it]) for it in names], wanted.seed)
        human.begin_with_a_choice()
        about = {"game": wanted.game, "players": wanted.players, "against": names}
        about |= {"adviser": catalogue.best_for(rules), "stand_in": stand_in}
        about |= {"notes": catalogue.notes(names, rules)}
        about |= {"remembers": rules.num_players == 2 and catalogue.is_for_series(names[0])}
        games.add(game := HeldGame(human, Coach(rules, policies[stand_in]), about))
        return game.view()

    @routes.get("/{key}")
    def look(key: str) -> Any:
        return games[key].view()

    @routes.post("/{key}/move")
    def move(key: str, made: Move) -> Any:
        return games[key].move(made.action, made.moves)

    @routes.get("/{key}/hint")
    def hint(key: str) -> Any:
        game = games[key]
        position, opponents = game.human.position, game.human.policies
        if position is None:
            raise SmackdownError("the deal is over, so there is nothing to hint at")

        def work(job: Job) -> Any:
            job.tell("Weighing up your hand")
            return as_plain(game.coach.weigh(position, opponents))

        return hints.result((key, game.moves), work)

    @routes.get("/{key}/coach")
    def coach(key: str) -> Any:
        """Each choice is a job, so that the games take turns, and lines show as they come."""
        coach = games[key].coach
        try:
            while coach.unreviewed:
                reviews.result((key, coach.reviews), lambda _: coach.review_next())
        except Pending as pending:
            doing = f"Reviewing your choices, with {len(coach.unreviewed)} to go"
            pending.progress |= {"doing": doing, "so_far": coach.lines | {"unfinished": True}}
            raise
        return coach.lines

    return routes


def _explore_routes(catalogue: Catalogue, games: HeldGames) -> APIRouter:
    routes = APIRouter(prefix="/api")
    quick, long = Jobs(3), Jobs(1)  # a larger table's grade takes every core

    def table_of(it: Asked) -> tuple[Rules, list[str]]:
        """The rules, and the agents clockwise from the one in question."""
        rules = catalogue.rules(it.game, it.players)
        catalogue.check([it.agent], rules)
        place = whole_number("place", it.place, 0, rules.num_players - 1)
        declarer_for(rules, place, False, it.declarer)
        return rules, [it.agent, *catalogue.seats(it.against or [it.agent], rules)]

    def policies_of(it: Asked, job: Job) -> list[PlainPolicy]:
        rules, names = table_of(it)
        ready = {name: in_a_first_deal(catalogue.policy(name, rules, job)) for name in set(names)}
        if it.held:
            return [ready[it.agent], *games[it.held].opponents_in(it.deal, it.game, names[1:])]
        return [ready[name] for name in names]

    def notes_of(it: Asked) -> dict[str, list[str]]:
        rules, names = table_of(it)
        return {"notes": catalogue.notes(names, rules, names[:1] if it.held else names)}

    @routes.get("/hand")
    def read_hand(it: Asked) -> Any:
        return explorer.typed_hand(table_of(it)[0], it)

    @routes.get("/explain")
    def explain_hand(it: Asked) -> Any:
        rules, _ = table_of(it)
        checked_position(rules, it.hand, it.place, False, it.declarer)

        def work(job: Job) -> Any:
            catalogue.solve(rules, job)
            return explorer.explanation(rules, policies_of(it, job), it, job) | notes_of(it)

        return quick.result(("explain", it.model_dump_json()), work)

    @routes.get("/chart")
    def chart(it: Asked) -> Any:
        def work(job: Job) -> Any:
            policies = policies_of(it, job)
            job.tell("Following hands through the deal")
            return explorer.chart(table_of(it)[0], policies, it.place, it.declarer)

        return quick.result(("chart", it.model_dump_json()), work)

    @routes.get("/grade")
    def grade(it: Asked) -> Any:
        rules, (agent, opponent, *others) = table_of(it)
        if any(name != opponent for name in others):
            raise SmackdownError("mistakes are found against a table of one agent")

        def work(job: Job) -> Any:
            mine, theirs, *_ = policies_of(it, job)
            command = None if it.held else explorer.command_for(rules, agent, opponent)
            return explorer.grade(rules, mine, theirs, job) | notes_of(it) | {"command": command}

        key = rules, agent, opponent, it.held, it.deal
        return (long if rules.num_players > 2 else quick).result(key, work)

    return routes
