"""Make the report of a log."""

from pathlib import Path

from eyeline.files import AnyPath, protect
from eyeline.measures.log import digest
from eyeline.pipelines.log import opened
from eyeline.pipelines.period import When, period_s
from eyeline.reports.log import log_page
from eyeline.reports.page import save
from eyeline.tables.writers import write_frame


def report_log(
    db: AnyPath, page: Path, since: When | None, until: When | None, title: str | None, tables_to: AnyPath | None
) -> Path:
    since_s, until_s = period_s(since, until)
    with opened(db) as database, database.reading() as connection:
        address, found = database.address, digest(connection, since_s, until_s)
    pictures = [heat.surface.picture for heat in found.heat]
    protection = protect(filter(None, [address.path, *pictures]), [page])
    html = log_page(title or address.title, found, since_s if since else None, until_s if until else None)
    if tables_to:
        for name in ("audience", "regions", "periods", "cameras"):
            write_frame(getattr(found, name).round(6), protection.claim(Path(tables_to, f"log-{name}.csv")))
    return save(html, page)
