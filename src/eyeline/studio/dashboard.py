"""The Dashboard page's content: the sections of the log's report for a period, and the report itself."""

from contextlib import closing
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from eyeline.pipelines.period import period_s
from eyeline.store.address import address_of

if TYPE_CHECKING:
    from eyeline.measures.log import Digest

REGIONS = 12

router = APIRouter(prefix="/api/dashboard")


@router.get("")
def overview(request: Request, since: str = "", until: str = "") -> dict[str, Any]:
    from eyeline.reports.log import log_sections  # the studio should start without pandas

    name, found = address_of(request.app.state.db).name, _digest(request, since, until)
    about = {"log": name, "is_default": not request.app.state.db}
    return about | {"html": found and log_sections(found, REGIONS)}


@router.get("/report")
def report(request: Request, since: str = "", until: str = "") -> HTMLResponse:
    from eyeline.reports.log import log_page

    if not (found := _digest(request, since, until)):
        return HTMLResponse("Nothing has been logged yet.", 404)
    since_s, until_s = period_s(since, until)
    html = log_page(address_of(request.app.state.db).title, found, since_s, until_s if until else None)
    return HTMLResponse(html, headers={"Content-Disposition": 'attachment; filename="eyeline-report.html"'})


def _digest(request: Request, since: str, until: str) -> "Digest | None":
    """None if there is no log yet. Looking never makes one."""
    from eyeline.measures.log import digest
    from eyeline.store.database import Database, NoLogError

    period = period_s(since, until)
    try:
        with closing(Database(address_of(request.app.state.db))) as database, database.reading() as connection:
            return digest(connection, *period)
    except NoLogError:
        return None
