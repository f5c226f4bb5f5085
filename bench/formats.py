"""Times the import reader, the export writers and masking: `python bench/formats.py LOG.sarif`."""

import gzip
import os
import sys
import time
from dataclasses import asdict
from pathlib import Path

from thespider.formats.csv_export import csv_export
from thespider.formats.imports import read_import
from thespider.formats.markdown_export import markdown_export
from thespider.formats.sarif_export import sarif_export
from thespider.formats.secrets import mask

HOSTILE = (
    "eyJ",
    "password=",
    "password=a.b(",
    'secret="\\',
    "://a:",
    "key: ",
    "-----BEGIN " + "PRIVATE KEY-----",
    "aB1",
)


def timed(label, call, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    value = call(*arguments)
    print(f"{label:48} {time.perf_counter() - wall:6.2f} s, {time.process_time() - cpu:6.2f} s of CPU")
    return value


def as_finding(number, report):
    path, line = (report.files[0].path, report.files[0].line) if report.files else (None, None)
    return {
        "id": number,
        "fingerprint": f"sha256:{number}",
        "canonical_title": report.title,
        "canonical_severity": report.severity,
        "status": "new",
        "location": {"path": path, "line": line},
        "reports": [asdict(report) | {"id": number, "model_code": "scan"}],
    }


def main():
    content = Path(sys.argv[1]).read_bytes()
    reports = timed(f"read {len(content) / 1e6:.0f} MB", read_import, content, None).reports
    findings = [as_finding(number, report) for number, report in enumerate(reports, 1)]
    document = {"project": {"name": "Bench"}, "exportedAt": "now", "filters": {}, "findings": findings}
    for write in (sarif_export, csv_export, markdown_export):
        written = timed(f"{write.__name__} of {len(findings)}", write, document).encode()
        print(f"  {len(written) / 1e6:.1f} MB, {len(gzip.compress(written, 6)) / 1e6:.1f} MB with gzip")
    for piece in HOSTILE:
        timed(f"mask 1 MB of {piece}", mask, piece * (1_000_000 // len(piece)))
    print(f"load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
