"""Saying no: a page for a person, JSON for a script, each with cause and remedy."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from roundtable.errors import RoundtableError
from roundtable.web.templating import page
from roundtable.web.wording import for_the_page


class RefusalError(RoundtableError):
    def __init__(self, status: int, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.status = status


def refuse(request: Request, status: int, cause: str, remedy: str) -> Response:
    words = {"cause": for_the_page(cause), "remedy": for_the_page(remedy)}
    if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
        return page("refused.html", status, locked=status in (401, 403), **words)
    return JSONResponse(words, status)
