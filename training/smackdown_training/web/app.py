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
from smackdown_env.game.observation import declarer_for
from smackdown_env.game.rules import Rules
from smackdown_env.policies.policy import in_a_first_deal
from smackdown_env.solver import explain
from smackdown_env.solver.grading.explanation import checked_position
from smackdown_training.evaluation.results import as_plain
from smackdown_training.playing.coach import Coach
from smackdown_training.playing.human_game import HumanGame
from smackdown_training.web import explorer
from smackdown_training.web.games import Games, HeldGame, UnknownGameError
from smackdown_training.web.gate import Gate
from smackdown_training.web.jobs import BusyError, Job, Jobs, Pending
from smackdown_training.web.offer import Offer


class NewGame(BaseModel):
    game: str
    players: int
    opponents: list[str]
    seed: int | None = None


class Move(BaseModel):
    action: Literal["declare", "pass", "deal"]
    moves: int


class Subject(BaseModel):
    game: str
    players: int
    agent: str


class Moment(Subject):
    place: int = 0
    declarer: int | None = None
    against: str = ""


class Question(Moment):
    hand: str


# Some systems' own tables call a script plain text, which a browser will not run.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


def make_app(specs: Sequence[str]) -> FastAPI:
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    offer = Offer(specs)
    app = FastAPI(openapi_url=None)
    app.add_middleware(Gate)
    for error in (SmackdownError, Pending, RequestValidationError):
        app.add_exception_handler(error, _as_response)
    app.get("/api/offer")(offer.describe)
    app.include_router(_play_routes(offer))
    app.include_router(_explore_routes(offer))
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


def _play_routes(offer: Offer) -> APIRouter:
    routes, games = APIRouter(prefix="/api/games"), Games()
    seating, hints, reviews = Jobs(4), Jobs(2), Jobs(1)  # so that none waits for another

    @routes.post("")
    def start(wanted: NewGame) -> Any:
        rules = offer.rules(wanted.game, wanted.players)
        keys, adviser = offer.seats(wanted.opponents, rules), offer.best_for(rules)
        needed = [*keys, adviser] if rules.num_players > 2 else keys
        policies = seating.result(
            (rules, *needed), lambda job: {key: offer.policy(key, rules, job) for key in needed}
        )
        human = HumanGame(rules, [(offer.names[key], policies[key]) for key in keys], wanted.seed)
        human.begin_with_a_choice()
        about = {"game": wanted.game, "players": wanted.players, "opponents": keys}
        about |= {"adviser": adviser, "notes": offer.notes(keys, rules)}
        coach = Coach(rules, policies[adviser] if rules.num_players > 2 else None)
        games.add(game := HeldGame(human, coach, about))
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
        game = games[key]
        return reviews.result(
            (key, game.human.deals),
            lambda job: game.coach.review(lambda: job.tell("Reviewing your choices")),
        )

    return routes


def _explore_routes(offer: Offer) -> APIRouter:
    routes = APIRouter(prefix="/api")
    quick, long = Jobs(3), Jobs(1)  # a larger table's grade takes every core

    def table_of(it: Moment) -> tuple[Rules, list[str]]:
        """The rules, and the agents clockwise from the one in question."""
        rules = offer.rules(it.game, it.players)
        offer.check([it.agent], rules)
        place = whole_number("place", it.place, 0, rules.num_players - 1)
        declarer_for(rules, place, False, it.declarer)
        return rules, [it.agent, *offer.seats((it.against or it.agent).split(","), rules)]

    @routes.get("/hand")
    def read_hand(it: Annotated[Question, Query()]) -> Any:
        return explorer.typed_hand(table_of(it)[0], it.hand, it.place, it.declarer)

    @routes.get("/explain")
    def explain_hand(it: Annotated[Question, Query()]) -> Any:
        rules, keys = table_of(it)
        checked_position(rules, it.hand, it.place, False, it.declarer)

        def work(job: Job) -> Any:
            mine, *theirs = (in_a_first_deal(offer.policy(key, rules, job)) for key in keys)
            offer.solve(rules, job)
            job.tell("Weighing up the hand")
            found = explain(rules, mine, it.hand, it.place, theirs, declarer=it.declarer)
            return as_plain(found) | {"notes": offer.notes_on_one_deal(keys, rules)}

        return quick.result(("explain", it.model_dump_json()), work)

    @routes.get("/chart")
    def chart(it: Annotated[Moment, Query()]) -> Any:
        rules, keys = table_of(it)

        def work(job: Job) -> Any:
            policies = [in_a_first_deal(offer.policy(key, rules, job)) for key in keys]
            job.tell("Following hands through the deal")
            return explorer.chart(rules, policies, it.place, it.declarer)

        return quick.result(("chart", it.model_dump_json()), work)

    @routes.get("/grade")
    def grade(it: Annotated[Subject, Query()]) -> Any:
        rules = offer.rules(it.game, it.players)
        offer.check([it.agent], rules)

        def work(job: Job) -> Any:
            found = explorer.grade(rules, in_a_first_deal(offer.policy(it.agent, rules, job)), job)
            return found | {"notes": offer.notes_on_one_deal([it.agent], rules)}

        return (long if rules.num_players > 2 else quick).result((rules, it.agent), work)

    return routes
