"""Leaving a campaign to the daemons, whose models the planner need not have."""

from collections.abc import Sequence
from typing import NoReturn

import click

from thespider.cli.context import CommandContext
from thespider.cli.output.streams import print_stderr
from thespider.cli.verdict import DEFAULT_FAIL_ON
from thespider.client.config import Config
from thespider.schemas.campaigns import Campaign
from thespider.schemas.plans import CampaignPlan, OwnPass


def own_passes(config: Config, plan: CampaignPlan) -> list[OwnPass]:
    """Those of the config that a daemon will need, since it reads no checkout's."""
    wanted = [own for own in config.passes if plan.detached and own.profile in (None, plan.profile)]
    return [OwnPass(code=own.code, name=own.name, prompt=own.prompt) for own in wanted]


def leave_to_the_fleet(context: CommandContext, campaign: Campaign, fail_on: Sequence[str]) -> NoReturn:
    slices = context.api.campaigns.slices(context.project_id, campaign["id"])
    present = {model.model_code for model in context.api.fleet.served_models(context.project_id) if model.present}
    if unserved := sorted({one["model_code"] for one in slices if one["status"] == "pending"} - present):
        models = ", ".join(unserved)
        print_stderr(f"warning: no daemon serves {models} for this project just now; after an hour, their slices fail")
    if not context.as_json:
        severities = ",".join(fail_on) or "off"
        flag = "" if severities == DEFAULT_FAIL_ON else f" --fail-on {severities}"
        click.echo(f"Campaign {campaign['id']} waits for a worker: thespider wait --campaign {campaign['id']}{flag}")
    context.finish({"campaign": campaign, "detached": True})
