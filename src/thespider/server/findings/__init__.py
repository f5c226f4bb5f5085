"""Findings: taking reports in, their lifecycle, lists, triage and export."""
