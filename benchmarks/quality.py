"""The built-in models on the dev data: their verdicts, their flag, and the reasons that they give."""

from statistics import fmean

from benchmarks.common import arguments, record
from benchmarks.scoring import FAMILIAR_SETS, UNFAMILIAR_SETS, desk_scores, photo_pairs, refuted_as_supported, set_score
from benchmarks.verdicts import checker, judged
from factify.labels import stance_of
from factify.metrics import mean_recall, score


def answered(model, data, *names):
    """The rows of these sets, each one's text finding, and its verdict."""
    sets = [judged(model, data, name) for name in names]
    verdicts = [verdict for _, own in sets for verdict in own]
    return [row for rows, _ in sets for row in rows], [stance_of(verdict.label) for verdict in verdicts], verdicts


def text(data):
    scores = {name: set_score(name, *answered("default", data, name)[:2]) for name in UNFAMILIAR_SETS + FAMILIAR_SETS}
    rows, answers, verdicts = answered("default", data, "desk", "debunks")
    sure = [
        row["label"] == answer for row, answer, one in zip(rows, answers, verdicts, strict=True) if not one.needs_review
    ]
    return scores | {
        **desk_scores(*answered("default", data, "desk")[:2]),
        "familiar": fmean(scores[name] for name in FAMILIAR_SETS),
        "unfamiliar_as_supported": refuted_as_supported(rows, answers),
        "familiar_as_supported": refuted_as_supported(*answered("default", data, "news", "fact_checks")[:2]),
        "sure_share": len(sure) / len(rows),
        "sure_right": fmean(sure),
    }


def quick(data):
    searched = set_score("search_results", *answered("quick", data, "search_results")[:2])
    return {"quick": desk_scores(*answered("quick", data, "desk")[:2]) | {"search_results": searched}}


def reasons(data):
    pairs = list(zip(*judged("default", data, "desk"), strict=True))
    return {
        "evidence": fmean(
            quotes_evidence(row, one) for row, one in pairs if row["evidence"] and row["label"] != "insufficient"
        ),
        "at_fault": fmean(marks_the_fault(row, one) for row, one in pairs if row.get("at_fault")),
        "supported_marked": fmean(bool(one.disputed) for row, one in pairs if row["label"] == "support"),
    }


def marked_spans(row):
    return [(start, start + len(one)) for one in row["evidence"] if (start := row["document"].find(one)) >= 0]


def quotes_evidence(row, verdict):
    """The first passage holds half of a marked span, and is at most twice the marked length plus 100 characters."""
    first = verdict.evidence[0]
    holds = any(min(end, first.end) - max(start, first.start) >= (end - start) / 2 for start, end in marked_spans(row))
    return holds and len(first.text) <= 2 * sum(map(len, row["evidence"])) + 100


def marks_the_fault(row, verdict):
    """The marks touch the words at fault, and total at most twice their length plus 15 characters."""
    start = row["claim"].find(row["at_fault"])
    touches = start >= 0 and any(
        one.start < start + len(row["at_fault"]) and start < one.end for one in verdict.disputed
    )
    return touches and sum(len(one.text) for one in verdict.disputed) <= 2 * len(row["at_fault"]) + 15


def photos(data):
    pairs, same = photo_pairs(data)
    return {"photo": mean_recall(same, [checker("default").check("A", "A", *paths).same_picture for paths in pairs])}


def five_classes(data):
    rows, verdicts = judged("default", data, "five_classes")
    scores = score([row["label"] for row in rows], [list(verdict.probabilities.values()) for verdict in verdicts])
    return {"f1": scores.weighted_f1, "calibration_error": scores.calibration_error}


if __name__ == "__main__":
    folder = arguments(__doc__).data
    parts = (text, quick, reasons, photos, five_classes)
    record("quality", {name: figure for part in parts for name, figure in part(folder).items()})
