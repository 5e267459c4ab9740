"""Evaluation reports as text for a terminal."""

from typing import Any

from streamtext.cli.terminal import counted, inert
from streamtext.metrics.figures import Figures

_TOTALS = {
    "accuracy": "accuracy",
    "error_rate": "error rate",
    "macro_precision": "macro precision",
    "macro_recall": "macro recall",
    "macro_f1": "macro F1",
    "micro_f1": "micro F1",
    "hamming_loss": "Hamming loss",
    "matthews": "Matthews correlation",
    "auc": "macro AUC",
    "log_loss": "log loss",
    "calibration_error": "calibration error",
    "majority_accuracy": "always the commonest label",
    "previous_label_accuracy": "always the previous label",
}
_BY_LABEL = {
    "support": "examples",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "fall_out": "fall-out",
    "negative_predictive_value": "NPV",
    "false_discovery_rate": "FDR",
    "matthews": "Matthews",
    "auc": "AUC",
}
_MOST_CONFUSED = 12  # labels; a wider matrix does not fit
_LONGEST_LABEL = 32


def summary(reports: list[Figures]) -> str:
    """The totals side by side and, for a single report, each label's figures and the confusion."""
    first = reports[0]
    totals = [
        [title, *(report.get(name) for report in reports)]
        for name, title in _TOTALS.items()
        if name in first and (first["curve"] or name != "previous_label_accuracy")
    ]
    parts = [
        f"{first['method']}: {counted(first['examples'], 'example')} tested",
        _table([["", *(report["algorithm"] for report in reports)], *totals]),
    ]
    if len(reports) == 1:
        rows = [[_label(row["label"]), *map(row.get, _BY_LABEL)] for row in first["labels"]]
        parts.append(_table([["label", *_BY_LABEL.values()], *rows]))
        if (confusion := first["confusion"]) and len(confusion["labels"]) <= _MOST_CONFUSED:
            labels = list(map(_label, confusion["labels"]))
            rows = [[label, *row] for label, row in zip(labels, confusion["matrix"], strict=True)]
            parts.append(_table([["label \\ answer", *labels], *rows]))
    return "\n\n".join(parts)


def _label(label: object) -> str:
    text = inert(label)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 3]}..."


def _table(rows: list[list[Any]]) -> str:
    cells = [list(map(_cell, row)) for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells
    )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return f"{value:,}" if isinstance(value, int) else "-" if value is None else str(value)
