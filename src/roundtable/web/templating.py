"""The Jinja templates. Whatever they print is text, unless it is `Markup`."""

from datetime import date, datetime
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from roundtable.pages.blocks import SYMBOLS, counted
from roundtable.pages.html.tags import as_html
from roundtable.reports.common import duration, money
from roundtable.web.wording import for_the_page


def _moment(stamp: str) -> str:
    then, today = datetime.fromisoformat(stamp).astimezone(), date.today()
    if then.date() == today:
        return f"{then:%H:%M}"
    return f"{then.day} {then:%b}" + ("" if then.year == today.year else f" {then.year}")


def _runs_of_positions(details: list[str]) -> list[tuple[bool, list[str]]]:
    """A question's details of several lines, such as each seat's position, are set side by side."""
    return [(long, list(group)) for long, group in groupby(details, key=lambda detail: "\n" in detail)]


_environment = Environment(
    loader=PackageLoader("roundtable.web"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=lambda value: as_html(value) if isinstance(value, str) else value,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.filters |= {
    "counted": counted,
    "duration": duration,
    "money": money,
    "moment": _moment,
    "reworded": for_the_page,
    "runs_of_positions": _runs_of_positions,
}
_environment.globals["SYMBOLS"] = SYMBOLS


def fill(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)


def page(template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    return HTMLResponse(fill(template, **values).encode(errors="replace"), status)
