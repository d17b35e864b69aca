"""Prints the findings of `tumble doctor`, as text or as JSON."""

import json
from dataclasses import asdict

from rich.padding import Padding
from rich.text import Text

from tumble.cli.terminal import console
from tumble.diagnosis import Finding
from tumble.text import printable

_MAX_SHOWN = 10  # Findings printed for each code. --json lists them all.


def print_findings(title: str, findings: list[Finding], as_json: bool) -> None:
    if as_json:
        print(json.dumps([asdict(finding) for finding in findings]))
        return
    out = console()
    for code in dict.fromkeys(finding.code for finding in findings):
        alike = [finding for finding in findings if finding.code == code]
        out.print(code, style="bold yellow")
        for finding in alike[:_MAX_SHOWN]:
            text = Text.assemble(
                printable(finding.message), (f"\nFix: {printable(finding.fix)}", "dim")
            )
            out.print(Padding(text, (0, 0, 0, 2), expand=False))
        if len(alike) > _MAX_SHOWN:
            out.print(f"  And {len(alike) - _MAX_SHOWN} more; --json lists them all.")
    count = {0: "no findings", 1: "1 finding"}.get(len(findings), f"{len(findings)} findings")
    out.print(f"{printable(title)}: {count}.", soft_wrap=True)
