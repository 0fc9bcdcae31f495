"""Scoring rows with a table of models, each row by its own group's."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Flags, Floats, Ints
from duckgrove.udf.memory import require_room
from duckgrove.udf.models.algorithm import (
    NO_RULE,
    SEVERAL_BRANCHES,
    UNCOVERED,
    UNSEEN,
    Scorer,
    Scores,
    find_algorithm,
)
from duckgrove.udf.models.model import Model
from duckgrove.udf.models.recoding import recode_for_models
from duckgrove.udf.parallel import side_by_side
from duckgrove.udf.rows import Key, Rows, is_moment

# A whole table is scored in batches, so that a scorer's working arrays stay small.
_BATCH_CELLS = 250_000
_LEAST_BATCH_ROWS = 2_048
_LEAST_ROWS_FOR_A_THREAD = 256


class Scored(NamedTuple):
    """`group` is each row's model, and `which` the same but only if fitted; -1 is none."""

    group: Ints
    which: Ints
    scores: Scores
    unseen: Flags


class ModelSet:
    """The models of one model table."""

    def __init__(self, models: Sequence[Model]) -> None:
        self.models = models
        self.is_regression = models[0].task == "regressor"
        if len({model.task for model in models}) > 1:
            raise GroveError("`model` holds both classifiers and regressors. Choose one kind.")
        self.fitted = [(index, model) for index, model in enumerate(models) if model.is_fitted]
        self._is_fitted = np.array([model.is_fitted for model in models] + [False])
        self._class_counts = np.array([len(model.classes) for model in models] + [0])
        self._first_class = np.cumsum(self._class_counts) - self._class_counts
        self._labels = pa.array([label for m in models for label in m.classes], pa.string())
        self._layout = _Layout(models)
        kinds = {(model.task, model.algorithm) for _, model in self.fitted}
        self._scorers = [self._prepare_scorer(*kind) for kind in sorted(kinds)]
        self._is_slow = any(find_algorithm(*kind).is_slow_to_score for kind in kinds)

    def predict(self, rows: Rows, threads: int) -> pa.Array:
        scored = self.score(rows, threads)
        values, choice, rule = scored.scores
        is_blank = scored.which < 0
        chosen = pa.array(values[np.arange(rows.count), choice], mask=is_blank)
        label = pa.array(self._first_class[scored.which] + choice, mask=is_blank)
        columns = {
            "prediction": chosen.cast(pa.string())
            if self.is_regression
            else self._labels.take(label),
            "probability": chosen,
            "rule_id": pa.array(rule.astype(np.int32), mask=rule <= NO_RULE),
            "note": self._notes(scored),
        }
        return pa.StructArray.from_arrays(list(columns.values()), list(columns))

    def class_probabilities(self, rows: Rows, threads: int) -> pa.Array:
        """Return a list for each row: a struct for each class, or one of NULLs with no model."""
        self.require_classes("class_probabilities")
        _, which, scores, _ = self.score(rows, threads)
        counts = np.maximum(self._class_counts[which], 1)
        offsets = np.concatenate([[0], np.cumsum(counts)])
        row = np.repeat(np.arange(rows.count), counts)
        place, is_blank = np.arange(len(row)) - offsets[row], which[row] < 0
        labels = self._labels.take(pa.array(self._first_class[which[row]] + place, mask=is_blank))
        chances = pa.array(scores.values[row, place], mask=is_blank)
        structs = pa.StructArray.from_arrays([labels, chances], ["label", "probability"])
        return pa.LargeListArray.from_arrays(offsets, structs)

    def require_classes(self, function: str) -> None:
        if self.is_regression:
            raise GroveError(f"`{function}` needs a classifier, and this model is a regressor.")

    def score(self, rows: Rows, threads: int) -> Scored:
        keys = self.models[0].group_by
        rows.require([*keys, *self._layout.names], "The model")
        row_group, row_keys = rows.groups(keys)
        group = np.array([self._by_key.get(key, -1) for key in row_keys])[row_group]
        which = np.where(self._is_fitted[group], group, -1)
        inputs, unseen = self._layout.encode(rows, which)
        return Scored(group, which, self._run(inputs, which, threads), unseen)

    def _run(self, inputs: Floats, which: Ints, threads: int) -> Scores:
        count, width = len(which), max(1, self._class_counts.max())
        step = max(_LEAST_BATCH_ROWS, _BATCH_CELLS // width)
        if self._is_slow:
            step = min(step, max(_LEAST_ROWS_FOR_A_THREAD, -(-count // threads)))
        if count <= step and len(self._scorers) == 1 and (which >= 0).all():
            scorer, place = self._scorers[0]
            return scorer(inputs, place[which])
        require_room(8 * count * width)
        scores = Scores(np.zeros((count, width)), np.zeros(count, int), np.zeros(count, int))
        batches = [
            (scorer, place, own[start : start + step])
            for scorer, place in self._scorers
            for own in [np.flatnonzero(place[which] >= 0)]
            for start in range(0, len(own), step)
        ]

        def fill(batch: tuple[Scorer, Ints, Ints]) -> None:
            scorer, place, rows = batch
            part = scorer(inputs[rows], place[which[rows]])
            scores.values[rows, : part.values.shape[1]] = part.values
            scores.choice[rows], scores.rule[rows] = part.choice, part.rule

        side_by_side(fill, batches, threads)
        return scores

    def _prepare_scorer(self, task: str, name: str) -> tuple[Scorer, Ints]:
        """Return an algorithm's scorer, with each model's place in it (-1 if none)."""
        members = [index for index, m in self.fitted if (m.task, m.algorithm) == (task, name)]
        place = np.full(len(self.models) + 1, -1)
        place[members] = np.arange(len(members))
        return find_algorithm(task, name).scorer([self.models[i] for i in members]), place

    @cached_property
    def _by_key(self) -> dict[Key, int]:
        by_key = {model.key: index for index, model in enumerate(self.models)}
        if len(by_key) < len(self.models) or len({m.group_by for m in self.models}) > 1:
            raise GroveError(
                "`model` has more than one model for the same rows. "
                "Choose one, as in '(from models where ...)'."
            )
        return by_key

    def _notes(self, scored: Scored) -> pa.Array:
        no_rule = np.minimum(scored.scores.rule, NO_RULE)
        flagged = np.flatnonzero(
            (scored.which < 0) | (no_rule < NO_RULE) | scored.unseen.any(axis=1)
        )
        if not len(flagged):
            return pa.nulls(len(no_rule), pa.string())
        # Few rows differ in their note, so each is worded once.
        unfitted = np.where(scored.which < 0, scored.group, -2)[flagged]
        causes = np.column_stack([unfitted, no_rule[flagged], scored.unseen[flagged]])
        as_bytes = pa.Array.from_buffers(
            pa.binary(causes[0].nbytes), len(causes), [None, pa.py_buffer(causes.tobytes())]
        ).dictionary_encode()
        texts = [self._note(np.frombuffer(c, np.int64)) for c in as_bytes.dictionary.to_pylist()]
        note = np.full(len(no_rule), -1)
        note[flagged] = as_bytes.indices.to_numpy()
        return pa.array(texts).take(pa.array(note, mask=note < 0))

    def _note(self, cause: Ints) -> str:
        if cause[0] == -1:
            return "no model for this group"
        if cause[0] >= 0:
            return f"this group's model was not fitted ({self.models[cause[0]].status})"
        unseen = [self._layout.names[column] for column in np.flatnonzero(cause[2:])]
        notes = [f"unseen category in {', '.join(unseen)}"] if unseen else []
        if cause[1] == SEVERAL_BRANCHES:
            notes.append("a missing value sent this row down several branches")
        elif cause[1] == UNCOVERED:
            notes.append("no rule covers this row")
        return "; ".join(notes)


class _Layout:
    """Where each model finds its features, so that a column is read once for all the groups."""

    def __init__(self, models: Sequence[Model]) -> None:
        self._columns: dict[tuple[str, bool], int] = {}
        self._codes: list[dict[str, int]] = []
        self._is_moment: dict[str, bool] = {}
        width = max(len(model.features) for model in models)
        self._slots = np.full((len(models), width, 3), -1)
        entries: list[tuple[int, int, bool]] = []
        for index, model in enumerate(models):
            for place, feature in enumerate(model.features):
                is_number = feature.kind == "number"
                column = self._columns.setdefault((feature.name, is_number), len(self._columns))
                if column == len(self._codes):
                    self._codes.append({})
                    self._is_moment[feature.name] = feature.type.startswith(("DATE", "TIME"))
                codes, start, absent = self._codes[column], len(entries), set(feature.absent)
                entries += sorted(
                    (codes.setdefault(value, len(codes)), code, code not in absent)
                    for code, value in enumerate(feature.values)
                )
                self._slots[index, place] = column, -1 if is_number else start, len(entries)
        self._entries = np.array(entries, np.int64).reshape(-1, 3)
        self.names = [name for name, _ in self._columns]

    def encode(self, rows: Rows, which: Ints) -> tuple[Floats, Flags]:
        require_room(8 * rows.count * (len(self.names) + self._slots.shape[1]))
        table = np.empty((len(self.names), rows.count))
        for (name, is_number), column in self._columns.items():
            if is_number:
                self._check_type(rows, name)
                table[column] = rows.numbers(name)
            else:
                places, texts = rows.codes(name, in_order=False)
                codes = self._codes[column]
                table[column] = np.array([codes.get(t, UNSEEN) for t in texts] + [np.nan])[places]
        return recode_for_models(table, which, self._slots, self._entries, UNSEEN)

    def _check_type(self, rows: Rows, name: str) -> None:
        column = rows[name]
        if is_moment(column.type) != self._is_moment[name] and column.null_count < rows.count:
            held = "dates or times" if self._is_moment[name] else "numbers"
            raise GroveError(f"Column '{name}' held {held} in training. Cast it to match.")
