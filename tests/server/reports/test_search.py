import pytest

from tests.support.ledger import log, ok
from tests.support.reporting import mail, new_report, send


def search(user, term):
    return ok(user.api.get("/api/v1/search", params={"q": term}))


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Überprüfung", "überprüfung"),
        ("U\u0308berpru\u0308fung", "ÜBERPRÜFUNG"),
        ("Straße", "STRASSE"),
        ("Проверка Ёлки", "ёлки проверка"),
        ("Οδός ελέγχου", "ΕΛΕΓΧΟΥ ΟΔΟΣ"),
        ("İSTANBUL IŞIK", "ışık istanbul"),
        ("Ստուգում Łódź Đường", "ĐƯỜNG ŁÓDŹ ստուգում"),
        ("ＡＰＩ のﾚﾋﾞｭｰ", "レビュー\u3000api"),
        ("Fix the flaky login test", "TEST  fix"),
    ],
)
def test_all_words_are_found_in_any_order_case_and_script(server, workspace, project, written, typed):
    assert server.sql("SELECT lower('Ü') AS lowered") == [{"lowered": "Ü"}], "the locale is not C"
    owner, member = workspace.owner, workspace.member(projects=[project])
    entry, report = log(owner, project, description=written), new_report(owner, workspace, name=written)
    ok(send(owner, report, member, sendToSelf=True), 201)
    own = {"id": report["id"], "name": written}
    received = {"id": mail(member)[0]["id"], "name": written, "senderName": "Owner"}
    assert search(owner, typed) == {"workEntries": [entry], "reports": [own], "receivedReports": []}
    assert search(member, typed) == {"workEntries": [entry], "reports": [], "receivedReports": [received]}
    for user in (owner, member):
        assert not any(search(user, f"{typed} absent").values())


def test_words_may_lie_in_different_fields_and_nobody_finds_anothers_mail(workspace, project):
    owner, member = workspace.owner, workspace.member()
    log(owner, project, description="Refunds", note="Ärger", tags=["Billing"])
    assert len(search(owner, "billing ärger refund")["workEntries"]) == 1
    ok(send(owner, new_report(owner, workspace), member, message="For the BOARD"), 201)
    assert len(search(member, "board june")["receivedReports"]) == 1
    assert not any(search(workspace.member("admin"), "board june").values())
