"""Which rules read which file."""

import pytest

from thespider.agent.runners.scanners.sast.targets import find_targets
from thespider.agent.source.languages import is_source


@pytest.mark.parametrize(
    ("path", "content", "rule_sets"),
    [
        ("debian/shop.postinst", b"#!/bin/sh\n", ["scripts"]),
        ("debian/rules", b"#!/usr/bin/make -f\n", ["scripts"]),
        ("services/web/run", b"#!/bin/execlineb -P\n", ["scripts"]),
        ("bin/console.dist", b"#!/usr/bin/env php\n", ["php"]),
        ("bin/flamegraph.pl", b"#!/usr/bin/env ruby\n", ["ruby"]),
        ("main.bicep", b"", ["cloud"]),
        ("main.tf", b"", ["terraform", "cloud", "scripts"]),
        # No rule reads these, so they must not count as reviewed.
        ("main.tf.json", b"{}", []),
        ("report.pl", b"#!/usr/bin/perl\n", []),
        ("wrapped.pl", b'#!/bin/sh\nexec perl -x "$0"\n', []),
        ("Main.scala", b'#!/bin/sh\nexec scala "$0"\n!#\n', []),
        ("bin/report", b"#!/usr/bin/env lua\n", []),
    ],
)
def test_a_file_is_read_by_the_rules_of_its_language(path, content, rule_sets):
    assert [target.rule_set for target in find_targets(path, lambda: content)] == rule_sets


def test_xml_with_cobols_suffix_needs_no_reviewer():
    assert not is_source("lists/a.cbl", b'\xef\xbb\xbf<?xml version="1.0"?>')
    assert is_source("lists/a.cbl", b"       IDENTIFICATION DIVISION.")
