"""Turns a tally into figures, as plain data. A ratio of nothing is 0, as in scikit-learn."""

import heapq
import math
from typing import Any

from streamtext.metrics.outcome_counts import OutcomeCounts, threes
from streamtext.models.core.label_rule import Label

Figures = dict[str, Any]


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def label_figures(tp: int, fp: int, fn: int, tn: int) -> Figures:
    """The figures of one label against the rest, from true and false positives and negatives."""
    spread = math.sqrt(max(0, (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))
    return {
        "support": tp + fn,
        "chosen": tp + fp,
        "correct": tp,
        "precision": ratio(tp, tp + fp),
        "recall": ratio(tp, tp + fn),
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
        "fall_out": ratio(fp, fp + tn),
        "negative_predictive_value": ratio(tn, tn + fn),
        "false_discovery_rate": ratio(fp, tp + fp),
        "matthews": ratio(tp * tn - fp * fn, spread),
    }


def figures(tally: OutcomeCounts, names: list[Label], most_confused: int) -> Figures:
    """All the figures. The confusion matrix is that of the `most_confused` commonest labels."""
    state = tally.state()
    examples, labelled = state["examples"], state["labelled"]
    rows = {number: row for number, row in enumerate(threes(state["rows"])) if any(row)}
    order = sorted(rows, key=lambda number: (isinstance(names[number], str), names[number]))
    counts = [
        (tp, chosen - tp, support - tp, labelled - support - chosen + tp)
        for support, chosen, tp in map(rows.__getitem__, order)
    ]
    labels = [
        {"label": names[number], **label_figures(*row)}
        for number, row in zip(order, counts, strict=True)
    ]
    tp, fp, fn, tn = (sum(row[column] for row in counts) for column in range(4))
    micro = label_figures(tp, fp, fn, tn)
    bins = threes(state["bins"])
    scores = {
        "accuracy": ratio(state["correct"], examples),
        "error_rate": ratio(examples - state["correct"], examples),
    }
    for name in ("precision", "recall", "f1"):
        scores[f"macro_{name}"] = ratio(sum(label[name] for label in labels), len(labels))
        scores[f"micro_{name}"] = micro[name]
    scores |= {
        "matthews": micro["matthews"] if state["multi"] else _matthews(labels, labelled),
        "log_loss": ratio(state["loss"], examples),
        "calibration_error": ratio(sum(abs(right - sure) for _, right, sure in bins), examples),
        "previous_label_accuracy": ratio(state["repeats"], examples),
    }
    if state["multi"]:
        scores["hamming_loss"] = ratio(fp + fn, tp + fp + fn + tn)
    else:
        commonest = max((label["support"] for label in labels), default=0)
        scores["majority_accuracy"] = ratio(commonest, labelled)
    shown = set(heapq.nlargest(most_confused, order, key=rows.__getitem__))
    return {
        "examples": examples,
        **(scores if examples else dict.fromkeys(scores)),
        "multi_label": state["multi"],
        "labels": labels,
        "confusion": None
        if state["multi"]
        else _confusion(state, [number for number in order if number in shown], names),
        "reliability": [
            {"examples": int(count), "confidence": sure / count, "accuracy": right / count}
            for count, right, sure in bins
            if count
        ],
    }


def _matthews(labels: list[Figures], examples: int) -> float:
    """Gorodkin's form for several labels. Having no answer counts as choosing a label apart."""
    chosen = [label["chosen"] for label in labels]
    chosen.append(examples - sum(chosen))
    agreement = sum(
        label["correct"] * examples - label["chosen"] * label["support"] for label in labels
    )
    truths = examples**2 - sum(label["support"] ** 2 for label in labels)
    return ratio(agreement, math.sqrt(max(0, truths * (examples**2 - sum(n * n for n in chosen)))))


def _confusion(state: dict[str, Any], numbers: list[int], names: list[Label]) -> Figures:
    places = {number: place for place, number in enumerate(numbers)}
    matrix = [[0] * len(numbers) for _ in numbers]
    for number, place in places.items():
        matrix[place][place] = state["rows"][3 * number + 2]
    for truth, choice, count in threes(state["pairs"]):
        if truth in places and choice in places:
            matrix[places[truth]][places[choice]] = count
    return {"labels": [names[number] for number in numbers], "matrix": matrix}
