from tests.support.audits import report


def export_with(status):
    finding = {"fingerprint": "sha256:1", "status": status, "reports": [report() | {"model_code": "model-a"}]}
    return {"profile": "security", "files": [{"model_code": "export", "model_name": "Export", "findings": [finding]}]}


def test_importing_an_export_gives_no_right_to_triage(project):
    workspace = project.workspace
    workspace.server.sql("UPDATE projects SET admins_accept_risk = true WHERE id = %s", project.id)
    ci, member = workspace.owner.client("ci", projects=[project]), workspace.member(projects=[project]).api
    tries = [(ci, "false_positive"), (ci, "new"), (member, "accepted"), (member, "triaged"), (project.api, "accepted")]
    replies = [client.post(f"{project.path}/imports", json=export_with(status)) for client, status in tries]
    assert [reply.status_code for reply in replies] == [403, 201, 403, 201, 201]
