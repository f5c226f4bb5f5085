"""Writing to the audit log."""

from thespider.server.context import RequestContext

_APPEND = """
INSERT INTO audit_log (action, user_id, credential, token_id, ip_address, workspace_id, details,
                       user_email, token_name, workspace_slug, names)
VALUES ($1, $2, $3, $4, $5, $6, $7,
        (SELECT email FROM users WHERE id = $2),
        (SELECT name FROM tokens WHERE id = $4 AND kind <> 'session'),
        (SELECT slug FROM workspaces WHERE id = $6),
        names_in($7))
"""


async def log_action(
    context: RequestContext, action: str, workspace_id: str | None = None, /, **details: object
) -> None:
    """Record `action`, such as `finding.triage`, under the owner of the request's credential, in its transaction.

    The workspace's admins can read `details`, so pass no secret. Record a deletion before making it, while the names
    can still be looked up; `names_in` has the keys of `details` that get one.
    """
    caller = context.known_caller
    user_id = caller.user_id if caller else None
    credential = caller.kind if caller else None
    token_id = caller.token_id if caller else None
    await context.db.execute(_APPEND, action, user_id, credential, token_id, context.ip_address, workspace_id, details)


async def log_action_by(context: RequestContext, user_id: str | None, action: str, /, **details: object) -> None:
    """Record `action` under that user, on a public route, where no credential shows who acts."""
    await context.db.execute(_APPEND, action, user_id, None, None, context.ip_address, None, details)
