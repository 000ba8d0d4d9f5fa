"""Help, completion in real shells, and the hooks for pre-commit."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from projects import BINARY, ROOT

BASH = """
    source <("$0" completion bash)
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    $(complete -p veritable | cut -d' ' -f3)
    printf '%s\\n' "${COMPREPLY[@]}"
"""
# Only a line editor completes, so it runs in a pseudo-terminal, where a widget inserts every match.
ZSH = r"""
    zmodload zsh/zpty
    zpty shell "$SHELL -fi"
    zpty -w shell "autoload compinit; compinit -uD; source <($0 completion zsh); PS1=; bindkey -e"
    zpty -w shell "zle -C all complete-word _generic; zstyle ':completion:all:*' completer _all_matches _complete"
    zpty -w shell "zstyle ':completion:all:*' insert true; bindkey '^I' all"
    zpty -w shell 'veritable() { print -rl -- "${(@)@:'$#'-1}" > .offered; exit }'
    zpty -w shell "$*"$'\t'
    while zpty -r shell >/dev/null; do :; done
    cat .offered
"""
FISH = '$argv[1] completion fish | source; complete -C "$argv[2..]"'


def offered(project, shell, line):
    program = Path(sys.executable).parent / shell if shell != "bash" else shell
    script = {"bash": BASH, "zsh": ZSH, "fish": FISH}[shell]
    done = subprocess.run(
        [program, "-c", script, BINARY, "veritable", *line.split(" ")],
        cwd=project.folder,
        env=project.environment | {"SHELL": str(program), "TERM": "vt100"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.stderr == ""
    return {word.split("\t")[0].rstrip("/=") for word in done.stdout.splitlines() if word}


def commands_of(project):
    listed = project.veritable("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", listed, re.MULTILINE)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion(project, shell):
    project.write({"my file.vt.yaml": "", "models/a.sql": ""})
    assert offered(project, shell, "") - {"--help", "--version"} == set(commands_of(project))
    assert offered(project, shell, "test --sha") == {"--shard"}
    assert offered(project, shell, "diff --tol") == {"--tolerance"}
    assert offered(project, shell, "test -q --format ") == {"text", "json"}
    assert offered(project, shell, "test -p m") == {"models"}
    assert offered(project, shell, "test -k x m") == {"models", "my file.vt.yaml"}
    assert offered(project, shell, "completion f") == {"fish"}


def test_every_command_has_examples_that_it_can_parse(project):
    for command in commands_of(project):
        page = project.veritable(command, "--help").stdout
        assert page == project.veritable("help", command).stdout
        examples = re.findall(rf"^  veritable ({command}\b.*?)(?: > .*)?$", page, re.MULTILINE)
        assert len(examples) >= 2, command
        for example in examples:
            # Parsing fails at the added flag only if all before it is known, and so nothing runs.
            refusal = project.veritable(*shlex.split(example), "--zzz").stderr
            assert refusal.startswith("error: unknown argument --zzz\n"), example


def test_a_misspelt_command(project):
    done = project.veritable("tset")
    assert (done.returncode, done.stderr) == (2, "error: unknown argument tset\n  hint: did you mean `test`?\n")


@pytest.mark.parametrize("hook", yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text()), ids=lambda h: h["id"])
def test_a_hook_stops_a_commit_with_a_failing_test(suite, hook):
    program, *arguments = shlex.split(hook["entry"])
    codes = [suite(a=kind).veritable(*arguments).returncode for kind in ("passes", "fails")]
    assert (program, codes, hook["pass_filenames"]) == ("veritable", [0, 1], False)


@pytest.mark.parametrize(
    "line", ["-p project test", "--project=project -q test", "-k audit -p project test", "-pproject test -k audit"]
)
def test_flags_may_come_before_the_command(suite, line):
    done = suite(audit="fails").veritable(*line.split(), cwd="..")
    assert (done.returncode, "FAIL  a.vt.yaml::audit" in done.stdout) == (1, True)


def test_before_create_test_p_names_the_project(plain):
    assert plain.veritable("-p", "project", "create_test", "one", "-p", "new.vt.yaml", cwd="..").returncode == 0
    assert len(list(plain.folder.rglob("new.vt.yaml"))) == 1


@pytest.mark.parametrize(
    ("line", "refusal"),
    [
        ("--gateway local tset", "unknown argument tset\n  hint: did you mean `test`?\n"),
        ("--gatway local test", "unknown argument --gatway\n  hint: did you mean `--gateway`?\n"),
        ("--gateway local", "no command is given\n  hint: the commands are: test, init,"),
    ],
)
def test_a_slip_before_the_command(project, line, refusal):
    done = project.veritable(*line.split())
    assert (done.returncode, done.stderr.startswith("error: " + refusal)) == (2, True)
