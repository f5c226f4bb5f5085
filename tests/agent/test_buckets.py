import random

from tests.support.frozen import snapshot_of
from thespider.agent.audit.buckets import Budget, make_buckets
from thespider.agent.audit.program_order import rate_names
from thespider.client.config import Bucket

BUDGET = Budget(1000, 8, splits_files=True)


def buckets_of(files, folder, named=()):
    return make_buckets(snapshot_of(files, folder), sorted(files), BUDGET, named)


def test_a_folder_that_fits_is_one_bucket_with_its_name(tmp_path):
    buckets = buckets_of({f"{folder}/{name}.py": "x" * 300 for folder in ("api", "db") for name in "abc"}, tmp_path)
    assert sorted((bucket.code, len(bucket.parts)) for bucket in buckets) == [("api", 3), ("db", 3)]


def test_adding_or_lengthening_a_file_seldom_changes_more_than_its_own_bucket(tmp_path):
    chance = random.Random(1)

    def path():
        return "/".join([*chance.choices("abcd", k=chance.randrange(4)), f"f{chance.randrange(40)}.py"])

    def groups():
        buckets = buckets_of(files, tmp_path)
        assert all(bucket.size <= BUDGET.size and len(bucket.parts) <= BUDGET.files for bucket in buckets)
        assert sorted(part.path for bucket in buckets for part in bucket.parts) == sorted(files)
        return {tuple((part.path, part.blob) for part in bucket.parts) for bucket in buckets}

    files = {path(): "x" * chance.randrange(1, 300) for _ in range(150)}
    before = groups()
    lost = []
    for _ in range(100):
        changed = path()
        files[changed] = files.get(changed, "") + "x" * chance.randrange(1, 200)
        after = groups()
        lost.append(len(before - after))
        before = after
    # These buckets hold about five files, so an edit is a large part of one.
    assert max(lost) <= 4
    assert sum(lost) < 1.5 * len(lost)


def test_a_file_that_outgrows_the_budget_changes_only_the_buckets_beside_it(tmp_path):
    files = {f"f{number}.py": "x\n" * 220 for number in range(30)}

    def groups(files):
        return {tuple(part.path for part in bucket.parts) for bucket in buckets_of(files, tmp_path)}

    for path in files:
        assert len(groups(files) - groups(files | {path: "x\n" * 900})) <= 3


def test_an_oversized_file_is_split_into_overlapping_pieces_that_cover_it(tmp_path):
    pieces = [bucket.parts[0] for bucket in buckets_of({"big.py": "value = 1\n" * 450 + "y" * 5000}, tmp_path)]
    assert {line for piece in pieces for line in range(piece.first_line, piece.last_line + 1)} == set(range(1, 452))
    assert pieces[1].first_line <= pieces[0].last_line == 100


def test_a_bucket_of_the_config_takes_its_files_first(tmp_path):
    files = dict.fromkeys(["src/auth/a.py", "lib/login.py", "src/b.py"], "x")
    buckets = buckets_of(files, tmp_path, [Bucket(code="auth", paths=("src/auth/**", "login.py"))])
    assert {bucket.code: len(bucket.parts) for bucket in buckets} == {"auth": 2, "src": 1}


def test_code_that_faces_attackers_is_riskier_than_other_code_and_tests(tmp_path):
    order = ["auth/views.py", "colours/mix.py", "NOTES.txt", "tests/test_auth.py"]
    snapshot = snapshot_of(dict.fromkeys(order, "x"), tmp_path)
    risks = [rate_names(snapshot, make_buckets(snapshot, [path], BUDGET)[0].parts) for path in order]
    assert risks == sorted(set(risks), reverse=True)


def test_small_folders_share_a_bucket_and_one_that_fits_is_not_cut(tmp_path):
    files = {f"small{number}/a.py": "x" * 100 for number in range(8)} | {
        f"whole/{name}.py": "x" * 300 for name in "abc"
    }
    buckets = buckets_of(files, tmp_path)
    assert len(buckets) <= 3
    assert [bucket.code for bucket in buckets if any("whole" in part.path for part in bucket.parts)] == ["whole"]
