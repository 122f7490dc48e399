"""The man page and the shell completions, made from the program's own --help."""

import re
import subprocess
from pathlib import Path


def help_of(program: Path, *command: str) -> str:
    return subprocess.check_output([program.name, *command, "--help"], executable=program, text=True)


def man_page(helps: dict[str, str]) -> str:
    page = ".TH ONNXFIX 1\n.SH NAME\nonnxfix \\- repair, convert and verify ONNX models\n"
    for command, text in helps.items():
        escaped = re.sub(r"^(?=[.'])", r"\\&", text.strip().replace("\\", "\\e").replace("-", "\\-"), flags=re.M)
        page += f".SH {f'ONNXFIX {command}'.upper() if command else 'DESCRIPTION'}\n.nf\n{escaped}\n.fi\n"
    return page


def bash_completion(words: dict[str, list[str]]) -> str:
    cases = "".join(f'    {command or "*"}) words="{" ".join(words[command])}" ;;\n' for command in reversed(words))
    return (
        "_onnxfix() {\n  local words\n  case ${COMP_WORDS[1]} in\n" + cases + "  esac\n"
        '  COMPREPLY=($(compgen -W "$words" -- "$2"))\n}\n'
        "complete -o default -F _onnxfix onnxfix\n"
    )


def zsh_completion(words: dict[str, list[str]]) -> str:
    cases = "".join(f"  {command or '*'}) compadd -- {' '.join(words[command])} ;;\n" for command in reversed(words))
    return "#compdef onnxfix\ncase $words[2] in\n" + cases + "esac\n_files\n"


def fish_completion(words: dict[str, list[str]]) -> str:
    conditions = {name: f"__fish_seen_subcommand_from {name}" for name in words}
    conditions[""] = f"not __fish_seen_subcommand_from {' '.join(filter(None, words))}"
    return "".join(
        f"complete -c onnxfix -n '{conditions[command]}' {'-l' if word[0] == '-' else '-a'} {word.lstrip('-')}\n"
        for command in words
        for word in words[command]
    )


def write_manual_pages(program: Path, share: Path) -> None:
    main_help = help_of(program)
    commands = re.findall(r"^  (\w+)", main_help.partition("SUBCOMMANDS:")[2].partition("\n\n")[0], re.M)
    helps = {"": main_help} | {command: help_of(program, command) for command in commands}
    words = {command: sorted(set(re.findall(r"--[a-z][a-z-]+", text))) for command, text in helps.items()}
    words[""] += commands
    for name, content in {
        "man/man1/onnxfix.1": man_page(helps),
        "bash-completion/completions/onnxfix": bash_completion(words),
        "zsh/site-functions/_onnxfix": zsh_completion(words),
        "fish/vendor_completions.d/onnxfix.fish": fish_completion(words),
    }.items():
        (share / name).parent.mkdir(parents=True, exist_ok=True)
        (share / name).write_text(content)
