"""Who is calling, and what they may do in a workspace."""

import hashlib

import msgspec

from thespider.schemas.accounts import Kind, Scope
from thespider.schemas.workspaces import Role
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_value
from thespider.server.errors import conflict, forbidden, not_found

_RANK: dict[Role | None, int] = {None: 0, "member": 1, "admin": 2, "owner": 3}


def digest(secret: str) -> bytes:
    """Return the hash of a credential, which is all that is stored of it."""
    return hashlib.sha256(secret.encode()).digest()


class Membership(msgspec.Struct, frozen=True):
    role: Role | None  # None for an instance admin who has not joined
    archived: bool


class Caller(msgspec.Struct, frozen=True):
    user_id: str
    user_number: int
    name: str
    email: str
    is_admin: bool
    can_manage_templates: bool
    timezone: str | None
    token_id: str
    kind: Kind
    scopes: frozenset[Scope]
    project_ids: list[int] | None  # the projects that the token is limited to
    workspaces: dict[str, Membership]  # all that the transaction can see

    def has_role(self, workspace_id: str, role: Role) -> bool:
        membership = self.workspaces.get(workspace_id)
        return membership is not None and (self.is_admin or _RANK[membership.role] >= _RANK[role])

    def require_role(self, workspace_id: str, role: Role, *, live: bool = False) -> None:
        if workspace_id not in self.workspaces:
            raise not_found("Workspace")
        if not self.has_role(workspace_id, role):
            raise forbidden(f"This needs the {role} role in the workspace")
        if live and self.workspaces[workspace_id].archived:
            raise conflict("The workspace is archived")

    def require_scope(self, scope: Scope) -> None:
        if self.kind == "personal" and scope not in self.scopes:
            raise forbidden(f"This needs a token with the {scope} scope", "insufficient_scope")

    def require_root(self) -> None:
        self.require_scope("admin")
        if not self.is_admin:
            raise forbidden("This needs an instance admin")

    @property
    def administered(self) -> list[str]:
        """The workspaces in which the caller has access to every project."""
        return [workspace_id for workspace_id in self.workspaces if self.has_role(workspace_id, "admin")]


_decode = msgspec.json.Decoder(Caller).decode


async def authenticate(db: Db, secret: str) -> Caller | None:
    """Return the holder of a credential, and make the transaction act for them."""
    caller_json = await fetch_value(db, str | None, "SELECT authenticate($1)", digest(secret))
    return _decode(caller_json) if caller_json else None
