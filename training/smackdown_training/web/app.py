"""The server's routes. Slow ones answer 202, with their progress, until their result is ready."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.observation import declarer_for
from smackdown_env.rules import Rules
from smackdown_env.solver.explanation import checked_position, explain
from smackdown_training.evaluation.results import as_plain
from smackdown_training.sitting import Sitting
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
    place: int = 0
    answering: bool = False


class Question(Subject):
    hand: str
    against: str = ""
    declarer: int | None = None


def make_app(specs: Sequence[str], port: int) -> FastAPI:
    offer, jobs = Offer(specs), Jobs()
    app = FastAPI(openapi_url=None)
    app.add_middleware(Gate, port=port)
    for kind in (SmackdownError, Pending, RequestValidationError):
        app.add_exception_handler(kind, _as_response)
    app.get("/api/offer")(offer.describe)
    app.include_router(_play_routes(offer, jobs))
    app.include_router(_explore_routes(offer, jobs))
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


def _play_routes(offer: Offer, jobs: Jobs) -> APIRouter:
    routes, games = APIRouter(prefix="/api/games"), Games()

    @routes.post("")
    def start(wanted: NewGame) -> Any:
        rules = offer.rules(wanted.game, wanted.players)
        keys = offer.seats(wanted.opponents, rules)
        policies = jobs.result(
            ("seat", rules, *keys), lambda job: [offer.policy(key, rules, job) for key in keys]
        )
        opponents = [(offer.names[key], policy) for key, policy in zip(keys, policies, strict=True)]
        choices = wanted.model_dump(exclude={"seed"}) | {
            "opponents": keys,
            "adviser": offer.best_for(rules),
        }
        game = HeldGame(Sitting(rules, opponents, wanted.seed), choices, offer.notes(keys, rules))
        games.add(game)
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
        sitting, position = game.sitting, game.sitting.position
        if position is None:
            raise SmackdownError("the deal is over, so there is nothing to hint at")

        def work(job: Job) -> Any:
            adviser = offer.policy(game.adviser, sitting.rules, job)
            job.tell("Weighing up your hand")
            return as_plain(position.explained(sitting.rules, adviser, sitting.policies))

        return jobs.result(("hint", key, position), work)

    @routes.get("/{key}/coach")
    def coach(key: str) -> Any:
        game = games[key]

        def work(job: Job) -> Any:
            adviser = offer.policy(game.adviser, game.sitting.rules, job)
            job.tell("Reviewing your choices")
            return game.coach(adviser)

        return jobs.result(("coach", key, game.sitting.deals), work)

    return routes


def _explore_routes(offer: Offer, jobs: Jobs) -> APIRouter:
    routes = APIRouter(prefix="/api")

    def rules_of(subject: Subject) -> Rules:
        rules = offer.rules(subject.game, subject.players)
        offer.check([subject.agent], rules)
        whole_number("place", subject.place, 0, rules.num_players - 1)
        return rules

    @routes.get("/explain")
    def explain_hand(it: Annotated[Question, Query()]) -> Any:
        rules = rules_of(it)
        keys = offer.seats((it.against or it.agent).split(","), rules)
        facing = declarer_for(rules, it.place, it.answering, it.declarer)
        checked_position(rules, it.hand, it.place, it.answering, facing)

        def work(job: Job) -> Any:
            mine, *theirs = (offer.policy(key, rules, job) for key in [it.agent, *keys])
            offer.solve(rules, job)
            job.tell("Weighing up the hand")
            found = explain(rules, mine, it.hand, it.place, theirs, declarer=facing)
            return as_plain(found) | {"notes": offer.notes([it.agent, *keys], rules)}

        return jobs.result(("explain", it.model_dump_json()), work)

    @routes.get("/chart")
    def chart(it: Annotated[Subject, Query()]) -> Any:
        rules = rules_of(it)

        def work(job: Job) -> Any:
            policy = offer.policy(it.agent, rules, job)
            job.tell("Following hands through the deal")
            return explorer.chart(rules, policy, it.place, it.answering and bool(rules.wager))

        return jobs.result(("chart", it.model_dump_json()), work)

    @routes.get("/grade")
    def grade(it: Annotated[Subject, Query()]) -> Any:
        rules = rules_of(it)
        return jobs.result(
            ("grade", rules, it.agent),
            lambda job: explorer.grade(rules, offer.policy(it.agent, rules, job), job),
        )

    return routes
