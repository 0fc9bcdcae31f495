"""Growing one locally pruned tree on several threads.

A small subtree is one kernel call on a copy of its cases. A large node takes the same steps from
here, so that threads can share its features and its small children. The size that divides the two
is fixed, and the tree is the same on any number of threads.
"""

from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from duckgrove.udf.arrays import Array
from duckgrove.udf.stopping import check
from duckgrove.udf.trees.c50 import induction
from duckgrove.udf.trees.c50.draft import CATEGORY, MAX_BLOCKS, OFFER, Cases, Draft, Problem
from duckgrove.udf.trees.c50.finishing import subtree

SMALL = 20_000


def grow(problem: Problem, cases: Cases, regrows: bool, threads: int) -> Draft:
    """With `regrows`, a raised test has its branches grown afresh."""
    seed = Draft.seed(len(problem.multipliers))
    if len(cases.labels) <= SMALL:
        return _grow_small(problem, seed, cases, 0, regrows)
    cases = cases._replace(weights=cases.weights.copy())
    with ThreadPoolExecutor(threads) as pool:
        return _Grower(problem, pool, threads).grow(seed, cases, cases.every_row(), 0, regrows)


def _grow_small(problem: Problem, start: Draft, cases: Cases, depth: int, regrows: bool) -> Draft:
    room = 2 * len(cases.labels) + MAX_BLOCKS
    offers, edges = _blank_offers(problem, len(cases.labels))
    while True:
        draft, own = start.with_room(room, room), cases._replace(weights=cases.weights.copy())
        if induction.induce(problem, draft, own, own.every_row(), offers, edges, depth, regrows):
            check(problem.stop)
            return subtree(draft, 0)
        room *= 4


def _blank_offers(problem: Problem, case_count: int) -> tuple[Array, Array]:
    sizes = problem.first_level[1:] - problem.first_level[:-1]
    values = min(case_count, sizes.max(where=problem.kinds == CATEGORY, initial=0))
    return np.empty(len(sizes), OFFER), np.empty((len(sizes), values, 2), np.int32)


@dataclass
class _Grower:
    problem: Problem
    pool: Executor
    threads: int

    def grow(self, draft: Draft, cases: Cases, rows: Array, depth: int, regrows: bool) -> Draft:
        check(self.problem.stop)
        if len(rows) * 4 < len(cases.labels):
            # Scattered rows miss the processor's cache at every pass.
            cases = cases.take(rows)
            rows = cases.every_row()
        step = induction.arrive(self.problem, draft, 0, cases, rows, depth)
        if step == induction.GROW:
            offers, edges = self._rate(cases, rows)
            draft = draft.with_room(MAX_BLOCKS + 1, edges.shape[1])
            step = induction.split(self.problem, draft, 0, offers, edges)
            draft = subtree(draft, 0)
        if step == induction.DONE:
            return draft
        draft = draft.grafted(self._grow_children(draft, cases, rows, depth + 1, regrows))
        is_raised = induction.prune(self.problem, draft, 0, cases, rows, regrows)
        draft = subtree(draft, 0)
        return self.grow(draft, cases, rows, depth, False) if is_raised else draft

    def _rate(self, cases: Cases, rows: Array) -> tuple[Array, Array]:
        offers, edges = _blank_offers(self.problem, len(rows))
        # Features with many values cost most, so they are dealt out evenly.
        usable = self.problem.usable
        usable = usable[np.argsort(np.diff(self.problem.first_level)[usable])]
        shares = [usable[start :: self.threads].copy() for start in range(self.threads)]
        list(
            self.pool.map(
                lambda f: induction.rate(self.problem, cases, rows, f, offers, edges), shares
            )
        )
        return offers, edges

    def _grow_children(
        self, draft: Draft, cases: Cases, rows: Array, depth: int, regrows: bool
    ) -> list[Draft]:
        induction.share_out(self.problem, draft, 0, cases, rows)
        shares = draft.nodes["share"][1 : 1 + draft.nodes["child_count"][0]]
        grown: dict[int, Draft | Future[Draft]] = {}
        # Small children go first, to grow in the background.
        for branch in np.argsort(shares, kind="stable").tolist():
            members = rows[: induction.enter(self.problem, draft, 0, branch, cases, rows)]
            start = subtree(draft, 1 + branch)
            if len(members) > SMALL:
                grown[branch] = self.grow(start, cases, members, depth, regrows)
            else:
                own = cases.take(members)
                grown[branch] = self.pool.submit(
                    _grow_small, self.problem, start, own, depth, regrows
                )
            rows = rows[induction.leave(self.problem, draft, 0, branch, cases, members) :]
        in_order = (grown[branch] for branch in range(len(shares)))
        return [child.result() if isinstance(child, Future) else child for child in in_order]
