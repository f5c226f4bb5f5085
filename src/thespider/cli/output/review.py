"""What `review` prints and exits with. An agent may have read nothing else, so each output says what comes next."""

import secrets
import shlex
from collections.abc import Sequence
from typing import NoReturn

import click

from thespider.agent.checks.common import CheckedFinding
from thespider.agent.review.parts import choose_part, split_prompt
from thespider.agent.review.results import Handout, Progress, Receipt
from thespider.cli.context import CommandContext
from thespider.cli.output import run
from thespider.cli.output.next_steps import command_line
from thespider.cli.output.retest import finish_retest
from thespider.cli.output.verdict import explain_exit
from thespider.client.errors import Exit
from thespider.schemas.counts import counted
from thespider.schemas.text import printable

_SHOWN_TITLES = 5

_HOW = """\
You, the coding agent, are the reviewer. Until a command says that the review is done, repeat:

  1. Run `{take}`. It gives you a slice of the code, with instructions and the answer's format.
  2. Review it as the prompt says, and hand in your JSON answer with the command that comes with it.

If you can start subagents, give each of them these two steps: they get different slices, and a fresh context.
The code is frozen, so later edits do not count. Until the review is done, the code is not reviewed and not clean."""


def finish_step(
    context: CommandContext, progress: Progress, *, receipt: Receipt | None = None, is_first: bool = False
) -> NoReturn:
    """End `start` or `submit`, with the campaign's result if it has one."""
    if receipt and not context.as_json:
        _print(_describe_receipt(receipt))
    if progress.result:
        _finish_with_result(context, progress, receipt)
    advice = _advise(context, progress, is_first=is_first)
    if not context.as_json:
        _print(f"{_describe_progress(progress)}\n\n{advice}")
    context.finish(progress.document(advice, None, receipt))


def finish_without_slice(context: CommandContext, progress: Progress) -> NoReturn:
    if progress.result:
        _finish_with_result(context, progress, None)
    advice = _advise(context, progress, has_asked=True)
    if not context.as_json:
        _print(f"{_describe_progress(progress)}\n\n{advice}")
    message = f"campaign {progress.campaign_id} has no slice to hand out, and has not ended"
    context.finish(progress.document(advice, None, None), Exit.TIMEOUT, message)


def finish_handout(context: CommandContext, handout: Handout, progress: Progress) -> NoReturn:
    advice = _advise_on_handout(context, handout)
    if not context.as_json:
        side = ", as it was at the merge base" if handout.at_base else ""
        title = f"Slice {handout.id} of campaign {progress.campaign_id}: {counted(handout.files, 'file')}{side}."
        if handout.parts > 1:
            title += f" Its prompt has {handout.parts} parts."
        _print(f"{title} The whole prompt is also in {handout.prompt_file}")
        _print_part(handout.prompt, handout.part, handout.parts, advice)
    context.finish(progress.document(advice, handout, None))


def finish_host_retest(
    context: CommandContext, outcome: CheckedFinding | str, part: int, arguments: Sequence[object]
) -> NoReturn:
    """End with the verdict, or with a part of the prompt. `arguments` are those that the next command needs too."""
    if not isinstance(outcome, str):
        finish_retest(context, "terminal", [outcome], None)
    parts = split_prompt(outcome)
    prompt = choose_part(parts, part)
    advice = f"Write your JSON answer to a file, and run: {_command(context, 'retest', *arguments)} FILE"
    if part < len(parts):
        advice = f"Read on before you answer: {_command(context, 'retest', *arguments, '--part', part + 1)}"
    if not context.as_json:
        _print_part(prompt, part, len(parts), advice)
    document = {"next": advice, "part": part, "parts": len(parts), "prompt": prompt}
    context.finish(document, Exit.DEGRADED, "the retest needs your answer to its prompt")


def _print_part(prompt: str, part: int, parts: int, advice: str) -> None:
    name = f"part {part} of {parts}" if parts > 1 else "the prompt"
    tag = secrets.token_hex(4)  # so that no quoted text can end the prompt, and pass for our advice
    _print(f"\n----- Start of {name} ({tag}) -----")
    click.echo(prompt.removesuffix("\n"))
    _print(f"----- End of {name} ({tag}) -----\n\n{advice}")


def _finish_with_result(context: CommandContext, progress: Progress, receipt: Receipt | None) -> NoReturn:
    assert progress.result
    if not context.as_json:
        _print(f"The review is done. Campaign {progress.campaign_id} has ended.")
    run.print_result(context, progress.result, trust=False)
    listing = command_line(context, "findings", "list", "--actionable", "--campaign", progress.campaign_id)
    gap = ", but some code was not reviewed" if progress.result.campaign["failed"] else ""
    advice = f"The review is done{gap}. `{listing}` lists what it found."
    if explanation := explain_exit(progress.result.verdict):
        advice += f" {explanation}"
    if progress.retests:
        commands = [_command(context, "retest", due, "--campaign", progress.campaign_id) for due in progress.retests]
        commands.append(_command(context, "next", "--campaign", progress.campaign_id))
        advice = "Earlier findings that you did not report again still count. Retest each, then get the result again:"
        advice = "\n  ".join([advice, *commands])
        if not context.as_json:
            _print(f"\n{advice}")
    run.finish_run(context, progress.result, progress.document(advice, None, receipt))


def _describe_progress(progress: Progress) -> str:
    text = f"Campaign {progress.campaign_id} has {counted(progress.total, 'slice')} for you: {progress.ended} done"
    if progress.reused:
        text += f" ({progress.reused} reused)"
    if progress.waiting:
        text += f", {progress.waiting} to take"
    if progress.handed_out:
        text += f", {progress.handed_out} handed out"
    return f"{text}."


def _describe_receipt(receipt: Receipt) -> str:
    if not receipt.stored:
        return f"Slice {receipt.slice_id}: nothing was stored, since {receipt.problem or 'it has an answer already'}."
    lines = [f"Slice {receipt.slice_id}: stored {counted(receipt.reports, 'report')}."]
    if receipt.problem:
        lines.append(f"It does not count as reviewed: {receipt.problem}.")
    if receipt.unconfirmed:
        lines.append(f"{len(receipt.unconfirmed)} will rank last, since the first quote is not in its file:")
        lines += [f"  {printable(title):.200}" for title in receipt.unconfirmed[:_SHOWN_TITLES]]
    return "\n".join(lines)


def _advise(context: CommandContext, progress: Progress, *, is_first: bool = False, has_asked: bool = False) -> str:
    take = _command(context, "next", "--campaign", progress.campaign_id)
    if progress.waiting and not has_asked:
        return _HOW.format(take=take) if is_first else f"Take the next slice: {take}"
    advice = f"Nothing is left to take just now. Once the other slices are answered, `{take}` goes on."
    if progress.held_here:
        held = ", ".join(map(str, progress.held_here))
        show = _command(context, "show", progress.held_here[0])
        advice += f"\nUnanswered: {held}. If one is yours, or its agent has gone, finish it yourself: {show}"
    return advice


def _advise_on_handout(context: CommandContext, handout: Handout) -> str:
    submit = _command(context, "submit", handout.id)
    answer = (
        f"Write your JSON answer to a file outside the repository, and run: {submit} FILE\n"
        "Without FILE it reads stdin. If you could not read every file, add --partial."
    )
    if handout.part == handout.parts:
        return answer
    read_on = _command(context, "show", handout.id, "--part", handout.part + 1)
    advice = f"Read all {handout.parts} parts before you answer; the last has the answer's format. Next: {read_on}"
    advice += f"\nOr read {shlex.quote(handout.prompt_file)} to its end."
    return f"{advice}\n{answer}" if handout.part == 1 else advice


def _command(context: CommandContext, *words: object) -> str:
    return command_line(context, "review", *words, *(["--json"] if context.as_json else []))


def _print(text: str) -> None:
    click.echo(printable(text, keep="\n"))
