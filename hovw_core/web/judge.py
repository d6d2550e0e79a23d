"""The judging page. A pair is known to it only by its turn, so nothing marks out a control."""

import hashlib
from collections.abc import Callable
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from ..judging.votes import Judge, OutOfTurnError, Votes
from .access import Access
from .app import json_response, make_app, page, read_json

_SIDES = {"left": "query", "right": "relevant"}


def judge_app(votes: Votes, access: Access) -> ASGIApp:
    desk = _Desk(votes)
    routes = [
        Route("/", desk.welcome),
        Route("/judges/{seat}", desk.judging),
        Route("/api/judges/{seat}", desk.state),
        Route("/api/judges/{seat}/vote", desk.vote, methods=["POST"]),
        Route("/api/judges/{seat}/undo", desk.undo, methods=["POST"]),
        Route("/api/judges/{seat}/pictures/{position:int}/{side}", desk.picture),
    ]
    return make_app(routes, access)


class _Desk:
    """A judge's addresses hold a seat, which means nothing in any other study. So a page that
    was left open cannot vote in whatever is served on its port next."""

    def __init__(self, votes: Votes) -> None:
        self._votes = votes
        self._study = votes.fingerprint()

    def welcome(self, _request: Request) -> Response:
        return page("judges.html", judges=self._seats(), question=self._votes.question)

    def judging(self, request: Request) -> Response:
        seats, seat = self._seats(), request.path_params["seat"]
        if seat in seats:
            question = self._votes.question
            return page("judging.html", judge=seats[seat], seat=seat, question=question)
        by_number = {str(judge.number): f"/judges/{own}" for own, judge in seats.items()}
        return RedirectResponse(by_number.get(seat, "/"))

    def state(self, request: Request) -> Response:
        judge = self._judge(request)
        current = self._votes.turn(judge.number, judge.done)
        previous = self._votes.turn(judge.number, judge.done - 1)
        pictures = f"/api/judges/{request.path_params['seat']}/pictures/{judge.done}"
        marks = [
            {"name": str(current[0].get(f"{role}_name", "")), "picture": f"{pictures}/{side}"}
            for side, role in _SIDES.items()
            if current
        ]
        last = previous[1] if previous else None
        return json_response(
            {"position": judge.done, "total": judge.total, "marks": marks, "last_answer": last}
        )

    def picture(self, request: Request) -> Response:
        judge, position = self._judge(request), request.path_params["position"]
        role = _SIDES.get(request.path_params["side"])
        turn = self._votes.turn(judge.number, min(position, judge.total))
        if turn is None or role is None:
            raise HTTPException(404, "no such picture")
        return Response(self._votes.picture(turn[0][role]), media_type="image/jpeg")

    async def vote(self, request: Request) -> Response:
        body = await read_json(request)
        if not isinstance(body.get("similar"), bool):
            raise HTTPException(400, '"similar" must be true or false')
        arguments = body.get("position"), body["similar"]
        return await run_in_threadpool(self._change, request, self._votes.vote, *arguments)

    async def undo(self, request: Request) -> Response:
        position = (await read_json(request)).get("position")
        return await run_in_threadpool(self._change, request, self._votes.undo, position)

    def _change(
        self, request: Request, change: Callable[..., None], position: Any, *answer: bool
    ) -> Response:
        judge = self._judge(request)
        if type(position) is not int or not 0 <= position < judge.total:
            raise HTTPException(400, f'"position" must be from 0 to {judge.total - 1}')
        try:
            change(judge.number, position, *answer)
        except OutOfTurnError as error:
            raise HTTPException(409, str(error)) from None
        return self.state(request)

    def _judge(self, request: Request) -> Judge:
        judge = self._seats().get(request.path_params["seat"])
        if judge is None:
            raise HTTPException(410, "this page belongs to a study that is no longer served here")
        return judge

    def _seats(self) -> dict[str, Judge]:
        return {
            hashlib.sha256(f"{self._study} {judge.name}".encode()).hexdigest()[:16]: judge
            for judge in self._votes.judges()
        }
