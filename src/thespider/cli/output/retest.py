"""What `findings retest` prints and exits with."""

from collections import Counter
from collections.abc import Sequence
from typing import NoReturn

from thespider.agent.checks.common import CheckedFinding
from thespider.agent.time_limit import StopReason
from thespider.cli.context import CommandContext
from thespider.cli.output.campaign import describe_cost
from thespider.cli.output.json_documents import CheckRecord, check_record
from thespider.cli.output.streams import print_stderr
from thespider.cli.output.tables import Cell, Column, Styled, print_table
from thespider.client.errors import Exit
from thespider.schemas.campaigns import Spend
from thespider.schemas.counts import counted

_COLOURS = {"fixed": "green", "still_present": "red", "inconclusive": "yellow"}
_COLUMNS = (Column("ID", right=True), Column("VERDICT"), Column("STATUS"), Column("BY"), Column("WHY", shrinks=True))


def finish_retest(
    context: CommandContext, reason: StopReason, results: Sequence[CheckedFinding], usage: Spend | None
) -> NoReturn:
    records = [check_record(checked.finding, checked.result, checked.recorded) for checked in results]
    verdicts = Counter(record.verdict for record in records)
    if not context.as_json:
        _print_records(records, usage)
    document = {"reason": reason, "degraded": verdicts["inconclusive"] > 0, "retests": records, "usage": usage}
    if reason != "terminal":
        context.finish(document, Exit.TIMEOUT if reason == "timeout" else Exit.INTERRUPTED, f"retest: {reason}")
    if verdicts["still_present"]:
        context.finish(document, Exit.FINDINGS, f"{counted(verdicts['still_present'], 'finding')} still present")
    if verdicts["inconclusive"]:
        context.finish(document, Exit.DEGRADED, f"{counted(verdicts['inconclusive'], 'retest')} inconclusive")
    context.finish(document)


def _print_records(records: Sequence[CheckRecord], usage: Spend | None) -> None:
    if not records:
        print_stderr("No finding was retested.")
        return
    print_table(_COLUMNS, [_table_row(record) for record in records])
    if any(record.verdict == "fixed" and record.finding.status != "fixed" for record in records):
        print_stderr(
            "A retest closes a finding only on its home branch, and on a shared server only with no uncommitted edits."
        )
    if usage and (cost := describe_cost(usage)):
        print_stderr(f"Cost: {cost}")


def _table_row(record: CheckRecord) -> tuple[Cell, ...]:
    return (
        record.finding.id,
        Styled(record.verdict.replace("_", " "), _COLOURS[record.verdict]),
        record.finding.status,
        record.model_code,
        " ".join((record.reasoning or "").split()),
    )
