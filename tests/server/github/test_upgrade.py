"""Work that 0.4.0 logged on issues, once it is migrated."""

import json
import zipfile

import pytest

from tests.support.populated import STORED_BACKUP
from tests.support.terminal import Terminal

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("mapped_name", "repository_id"), [("acme/pay", 42), ("acme/other", None)])
def test_work_on_an_issue_takes_the_id_of_its_mapped_repository(
    start_server, new_database, tmp_path, mapped_name, repository_id
):
    with zipfile.ZipFile(STORED_BACKUP) as stored:
        files = {name: stored.read(name).decode() for name in stored.namelist()}
    columns = json.loads(files["manifest.json"])["tables"]["work_entries"]
    entry = dict(zip(columns, files["work_entries.tsv"].split("\n")[0].split("\t"), strict=True))
    files["github_entries.tsv"] = "{id}\t{workspace_id}\tacme/pay\t12\n".format_map(entry)
    mapping = "m\t{workspace_id}\t{project_uid}\t{name}\t42\tinstallation\t{created_at}\n"
    files["github_mappings.tsv"] = mapping.format(**entry, name=mapped_name)
    with zipfile.ZipFile(tmp_path / "edited.backup", "w") as edited:
        for name, text in files.items():
            edited.writestr(name, text)
    url = new_database()

    Terminal(tmp_path, tmp_path / "home")("server", "restore", "edited.backup", "--database-url", url)

    assert start_server(database_url=url).sql("SELECT repository_id FROM github_entries") == [
        {"repository_id": repository_id}
    ]
