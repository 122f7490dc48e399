"""Every format, read by a real parser, on models whose names try to be more than text."""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import jsonschema
import onnx
import pytest
from program import ROOT, call, model_from

NASTY = '\n::error::a ##[error]b \x1b[2J ``` </pre><img src=x onerror=alert(1)> ]]> "] | [l](u) @me %0A BAD'
SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())
BROKEN = (ROOT / "testdata/empty-concat-input/other_rank.onnxtxt").read_text()


def tool(name, *args, **options):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    return subprocess.run([name, *args], capture_output=True, text=True, check=True, timeout=120, **options).stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Reports on one model (one.*) and on three (many.*)."""
    folder = tmp_path_factory.mktemp("reports")
    model = onnx.parser.parse_model(BROKEN)
    model.producer_name = NASTY
    for node in model.graph.node:
        node.name = NASTY
    for names in [names for node in model.graph.node for names in (node.input, node.output)]:
        names[:] = [NASTY if name == "x" else name for name in names]
    for value in model.graph.input:
        value.name = NASTY if value.name == "x" else value.name
    (folder / "nasty.onnx").write_bytes(model.SerializeToString().replace(b"BAD", b"\xed\xa0\xff"))
    onnx.save(model_from("g (float[2] x) => (float[2] y) { y = Relu(x) }"), folder / "clean.onnx")
    (folder / "junk.onnx").write_text("junk")
    jobs = {"one": ["nasty.onnx", "--dry-run"], "many": ["check", "clean.onnx", "nasty.onnx", "junk.onnx"]}
    for stem, job in jobs.items():
        call(*job, *(f"--report={stem}.{kind}" for kind in ["txt", "json", "jsonl", "xml", "md", "html"]), cwd=folder)
        (folder / f"{stem}.github").write_text(call(*job, "--format=github", cwd=folder).stdout)
    return folder


def test_json_fits_the_schema_and_loses_no_byte(folder):
    one, many = (json.loads((folder / f"{stem}.json").read_text()) for stem in ["one", "many"])
    for report in [one, many]:
        jsonschema.validate(report, SCHEMA)
    assert [json.loads(line) for line in (folder / "many.jsonl").read_text().splitlines()] == many["models"]
    assert one["model"]["producer"] == NASTY.replace("BAD", "\uefed\uefa0\uefff")
    assert one["diff"]["hunks"]


def test_junit_counts_failures_and_errors(folder):
    suite = ElementTree.parse(folder / "many.xml").find("testsuite")
    assert [suite.get(key) for key in ["tests", "failures", "errors"]] == ["3", "1", "1"]
    assert "<img" in suite.find("testcase/failure").text


@pytest.mark.parametrize("name", ["one.txt", "many.txt", "one.github", "many.github"])
def test_logs_hold_no_foreign_commands(folder, name):
    text = (folder / name).read_text()
    assert "onerror" in text and "\x1b" not in text and "##[" not in text
    commands = [line for line in text.splitlines() if line.lstrip().startswith("::")]
    assert bool(commands) == name.endswith("github")
    assert all(re.match(r"::(error|notice) file=\w+\.onnx,title=onnxfix \([\w -]+\)::", line) for line in commands)


@pytest.mark.parametrize("stem", ["one", "many"])
def test_markdown_keeps_names_in_code(folder, stem):
    html = tool("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", folder / f"{stem}.md")
    assert "onerror" in html and "onerror" not in re.sub(r"<code[^>]*>[^<]*</code>", "", html)


def test_mermaid_labels_hold_no_punctuation(folder):
    labels = re.findall(r'^    [ab]\d+\["(.*)"\]', (folder / "one.md").read_text(), re.M)
    assert any("error" in label for label in labels)
    assert all(re.fullmatch(r"([A-Za-z0-9 .]|#\d+;)+", label) for label in labels)


def test_html_sorts_and_filters(folder):
    probe = """<script>
      const shown = () => [...document.querySelectorAll("tbody:not([hidden]) button")].map((b) => b.textContent[0]);
      const seen = [document.images.length, shown()];
      document.querySelector("th").click();
      seen.push(shown());
      document.querySelector("#chart button").click();
      document.title = [...seen, shown()].join(" ");
    </script>"""
    page = folder / "probed.html"
    page.write_text((folder / "many.html").read_text() + probe)
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    dom = tool("chromium", "--headless", "--no-sandbox", *offline, f"--user-data-dir={folder}/c", "--dump-dom", page)
    assert "<title>0 j,n,c c,j,n n</title>" in dom


def test_bad_report_paths_are_refused_before_any_work(folder):
    assert call("nasty.onnx", "out.onnx", "--report=r.pdf", cwd=folder).returncode == 2
    assert call("nasty.onnx", "out.json", "--report=./out.json", cwd=folder).returncode == 2
    assert not list(folder.glob("out.*"))
