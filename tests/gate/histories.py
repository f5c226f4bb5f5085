"""Random histories of a repository, in which a comment names each planted flaw so that the truth can be read back."""

import re
import subprocess
from collections import defaultdict
from itertools import count

SINKS = ["eval(command)", "eval(command + suffix)", "eval(command.strip())", "eval(suffix)", "eval(command[1:])"]
_MARK = re.compile(r"# flaw (\d+)$")
_SAFE = "    return command"


def flaws_in(files):
    """Each flaw's number, by its place."""
    return {
        f"{path}:{line}": int(mark[1])
        for path, text in files.items()
        for line, code in enumerate(text.splitlines(), 1)
        if (mark := _MARK.search(code))
    }


class History:
    """Sibling branches plant the same text on the same lines, as far as they can."""

    def __init__(self, repository, random, sinks=SINKS):
        self.repository, self.random, self.sinks = repository, random, sinks
        self.numbers = count(1)
        self.used = defaultdict(list)
        self.branch, self.branches = "main", ["main"]

    def files(self, commit="HEAD"):
        git = self.repository.git
        paths = [path for path in git("ls-tree", "--name-only", commit).split() if path.endswith(".py")]
        return {path: git("show", f"{commit}:{path}") + "\n" for path in paths}

    def edit(self, change):
        """Commit what `change` does to the functions of each file, which are lists of lines."""
        before = self.files()
        files = {path: [part.splitlines() for part in text.split("\n\n\n")] for path, text in before.items()}
        change(files)
        for path in before.keys() - files.keys():
            (self.repository.terminal.folder / path).unlink()
        texts = {path: "\n\n\n".join(map("\n".join, functions)) + "\n" for path, functions in files.items()}
        self.repository.commit(texts)

    def function(self, files, *, flawed=False):
        # Within one line of history no two functions start alike, or a rename could not be told from a new one.
        position, number = sum(map(len, files.values())), next(self.numbers)
        function = [f"def task_{number}(command, suffix, option_{position}):  # function {number}", _SAFE]
        if flawed:
            self.plant(function, self.sinks[:2])
        return function

    def plant(self, function, sinks):
        """The same code in the same function would be the same flaw, so a function takes each sink only once."""
        used = self.used[function[0].partition("#")[2]]
        if unused := [sink for sink in sinks if sink not in used]:
            used.append(self.random.choice(unused))
            function[-1] = f"    return {used[-1]}  # flaw {next(self.numbers)}"

    def _some_file(self, files):
        return files[self.random.choice(sorted(files))]

    def _some_function(self, files, *, flawed):
        functions = [function for path in sorted(files) for function in files[path]]
        fitting = [function for function in functions if bool(_MARK.search(function[-1])) == flawed]
        return self.random.choice(fitting) if fitting else None

    def append_flaw(self, files):
        self._some_file(files).append(self.function(files, flawed=True))

    def replace_flaw(self, files):
        if function := self._some_function(files, flawed=True):
            self.plant(function, self.sinks)

    def move_statement(self, files):
        source = self._some_function(files, flawed=True)
        target = self._some_function(files, flawed=False)
        if source and target:
            self.plant(target, [sink for sink in self.sinks if f" {sink}  #" in source[-1]])
            source[-1] = _SAFE

    def mend_flaw(self, files):
        if function := self._some_function(files, flawed=True):
            function[-1] = _SAFE

    def shift_lines(self, files):
        self._some_file(files).insert(0, self.function(files))

    def reorder(self, files):
        self.random.shuffle(self._some_file(files))

    def rename_function(self, files):
        function = self.random.choice(self._some_file(files))
        function[0] = re.sub(r"task_\d+", f"task_{next(self.numbers)}", function[0])

    def move_function(self, files):
        source, target = self.random.sample([files[path] for path in sorted(files)], 2)
        if len(source) > 2:
            target.append(source.pop(self.random.randrange(len(source))))

    def rename_file(self, files):
        files[f"module_{next(self.numbers)}.py"] = files.pop(self.random.choice(sorted(files)))

    def start(self, config):
        self.repository.main({}, config)

        def fill(files):
            for path in ("orders.py", "users.py"):
                files[path] = []
                for flawed in (False, True, False):
                    files[path].append(self.function(files, flawed=flawed))

        self.edit(fill)

    def edit_at_random(self):
        plants = [self.append_flaw, self.append_flaw, self.replace_flaw, self.move_statement, self.mend_flaw]
        moves = [self.shift_lines, self.reorder, self.rename_function, self.move_function, self.rename_file]
        change = self.random.choice(plants + moves)
        self.edit(change)
        return change.__name__

    def switch(self, branch):
        self.repository.git("checkout", "-q", branch)
        self.branch = branch

    def fork(self):
        self.branches.append(f"feature-{next(self.numbers)}")
        self.repository.git("branch", self.branches[-1], "main")
        self.switch(self.branches[-1])

    def merge(self):
        """Into main, as a merge or squashed. A branch with a conflict stays."""
        git, branch = self.repository.git, self.branch
        self.switch("main")
        try:
            git("merge", "-q", "--no-commit", self.random.choice(["--no-ff", "--squash"]), branch)
        except subprocess.CalledProcessError:
            git("reset", "-q", "--hard")
            return
        self.repository.commit()
        git("branch", "-q", "-D", branch)
        self.branches.remove(branch)
