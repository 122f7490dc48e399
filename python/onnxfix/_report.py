"""The JSON report as dataclasses, and the exceptions that carry it."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: str
    fixed: bool
    location: str
    message: str
    help: str = ""


@dataclass(frozen=True)
class Verification:
    verdict: str
    max_abs_diff: float | None = None
    reason: str = ""
    whole_model_ran: bool = False


@dataclass(frozen=True)
class Report:
    """`str(report)` is what the program printed, and `json` is the whole report."""

    status: str
    findings: list[Finding]
    verification: Verification | None
    text: str = field(repr=False)
    json: dict[str, Any] = field(repr=False)

    @property
    def data_files(self) -> list[str]:
        """The files to ship with the written model, from its folder."""
        return list(self.json.get("data_files", []))

    def __str__(self) -> str:
        return self.text

    @classmethod
    def of(cls, json: dict[str, Any], text: str) -> Report:
        def part(kind: Any, values: dict[str, Any]) -> Any:
            return kind(**{member.name: values[member.name] for member in fields(kind) if member.name in values})

        findings = [part(Finding, finding) for finding in json.get("findings", [])]
        verification = part(Verification, json["verification"]) if json.get("verification") else None
        return cls(json.get("status", "error"), findings, verification, text, json)


class OnnxfixError(Exception):
    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


class ModelError(OnnxfixError):
    """Exit 1: defects remain, or verification failed."""


class UsageError(OnnxfixError):
    """Exit 2: wrong options, or a file that can't be read or written."""
