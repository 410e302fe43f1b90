"""Sentences on who took part."""

from collections.abc import Iterator

from normstudy.analysis.evaluation.norms.participants import NO_REPLY, Stage
from normstudy.analysis.report.topics.sentences import Finding
from normstudy.analysis.result import Analysis
from normstudy.formatting import format_count, format_decimal, format_percent


def get_stage_count(analysis: Analysis, stage: Stage) -> int:
    """Return the number of participants at `stage` of the flow, or 0 if it has no such row."""
    flow = analysis.flow
    return int(flow.loc[flow["stage"] == stage, "n"].sum()) if len(flow) else 0


def build_finding(analysis: Analysis) -> Finding:
    """Return the flow and the demographics of an analysis that has raters."""
    flow, count = analysis.flow.iloc[:-1], get_stage_count(analysis, Stage.ANALYZED)
    details = [f"{label}: {n:,}." for label, n in flow[["label", "n"]].to_numpy() if n]
    details += [f"{name}: {text}." for name, text in _iter_demographics(analysis)]
    if analysis.provenance.reused_ids:
        details.append("Anyone who rated several pairs is counted once for each.")
    headline = f"{format_count(count, _get_noun(analysis))} in the norms"
    return Finding("Participants", headline, details)


def describe_methods(analysis: Analysis) -> Iterator[str]:
    """Yield the sentence on the participants who remained after cleaning."""
    count = get_stage_count(analysis, Stage.ANALYZED)
    facts = "; ".join(f"{name}: {text}" for name, text in _iter_demographics(analysis))
    if count and (facts or count != len(analysis.raters)):
        subject = format_count(count, "simulated " * analysis.simulated + _get_noun(analysis))
        yield f"The norms are based on {subject}{f' ({facts})' if facts else ''}."


def _get_noun(analysis: Analysis) -> str:
    """Without ids that hold across pairs, the number of people is unknown."""
    return "rater" if analysis.provenance.reused_ids else "participant"


def _iter_demographics(analysis: Analysis) -> Iterator[tuple[str, str]]:
    for name, rows in analysis.demographics.groupby("variable", sort=False):
        clauses = []
        for row in rows.to_dict("records"):
            if level := row["level"]:
                label = "no reply" if level == NO_REPLY else f'"{level}"'
                clauses.append(f"{row['n']:,} {label} [{format_percent(row['proportion'])}]")
                continue
            clauses.append(f"M = {format_decimal(row['mean'], 1)}")
            if row["n"] > 1:
                clauses.append(f"SD = {format_decimal(row['sd'], 1)}")
                clauses.append(f"range {row['minimum']:g} to {row['maximum']:g}")
        yield str(name), ", ".join(clauses)
