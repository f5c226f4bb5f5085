"""Request bodies about users and invitations."""

from typing import Annotated

from thespider.server.auth import passwords
from thespider.server.users.time_zones import Zone
from thespider.server.validation import OMITTED, Body, Bool, Email, Title, length


class Newcomer(Body):
    email: Email
    grant_admin: Bool = False
    grant_template_author: Bool = False


class NewUser(Newcomer):
    name: Title


class UserChanges(Body):
    name: Title = OMITTED
    email: Email = OMITTED
    is_admin: Bool = OMITTED
    can_manage_templates: Bool = OMITTED
    disabled: Bool = OMITTED


class ProfileChanges(Body):
    timezone: Zone | None


class Acceptance(Body):
    name: Title
    password: Annotated[str, length(passwords.MIN_LENGTH, passwords.MAX_LENGTH)]
