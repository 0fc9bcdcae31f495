"""Choosing members' settings and weights on likes held out of the training rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from duckgrove.udf.arrays import Array, Flags, Floats, Ints
from duckgrove.udf.parallel import side_by_side
from duckgrove.udf.recommenders import matrices, metrics, selection
from duckgrove.udf.recommenders.members import History, Settings, fit_member, search_space
from duckgrove.udf.recommenders.options import BlendOptions
from duckgrove.udf.recommenders.scores import Scorer

# Deeper than most lists, since more places make a steadier measure.
DEPTH = 30
_FOLDS = 5
_LEAST_HELD_OUT = 30
# A small table is split several ways, until about this many likes have been held out.
_ENOUGH_HELD_OUT = 10_000
# More people judge only where these have too few likes to hold out enough.
_JUDGES = 3_000
_MOST_LIKES = 2_000_000
# EASE costs the cube of its items, so its penalty is tuned on this many of the most liked.
_SKETCH_ITEMS = 2_000
# A member below this share of the best is not worth tuning further.
_CONTENDER = 0.93
# A smaller gain is as likely to be noise.
_WORTHWHILE = 1.003
_WEIGHT_STEPS = 8
# On a small table, a blend must beat its best member by so many standard errors.
_ERRORS_TO_BLEND = 2


class Choice(NamedTuple):
    """A member's part in a blend. `scale` is the usual spread of its scores.

    `near` is a trial for the final fit to go on from.
    """

    settings: Settings
    weight: float
    scale: float = 1.0
    ndcg: float | None = None
    near: Scorer | None = None


class _Split(NamedTuple):
    """`judges` are the people who have likes held out, which `wanted` lists as `hits` takes them."""

    history: History
    judges: Ints
    wanted: Ints
    wanted_counts: Ints


class _Trial(NamedTuple):
    settings: Settings
    ndcg: float
    scorers: list[Scorer]
    lists: list[Array]


class _Search:
    """One member's search for its settings. `best` is its best trial so far."""

    def __init__(
        self, member: str, options: BlendOptions, splits: list[_Split], stop: Flags
    ) -> None:
        self.member, self.seed, self.splits, self.stop = member, options.seed, splits, stop
        self.first, self.ladders = search_space(member, options)
        # Only a large table is split just once, and there ALS goes on from its best trial.
        self.is_large = len(splits) == 1
        self.best: _Trial
        self.tried: list[Settings] = []

    @property
    def near(self) -> Scorer | None:
        """The fit for the next one to go on from."""
        return self.best.scorers[0] if self.is_large and self.tried else None

    def begin(self, threads: int) -> None:
        """Make a first trial and, but for ItemCF, which seldom contends, a round of tuning."""
        is_sketch = self.member == "ease" and self.splits[0].history.likes.shape[1] > _SKETCH_ITEMS
        sketch = {"items": _SKETCH_ITEMS} if is_sketch else {}
        self.best = self._attempt(self.first | sketch, threads)
        if self.is_large and "factors" in self.ladders:
            # Each width starts afresh, so widths are compared first. Many likes tend to need more.
            self._climb({"factors": self.ladders.pop("factors")[::-1]}, threads)
        if self.member != "item_cf":
            self._climb(self.ladders, threads)
        if is_sketch:
            self.best = self._attempt({"penalty": self.best.settings["penalty"]}, threads)

    def refine(self, bar: float, threads: int) -> None:
        """Make another round, since settings interact, unless the member is below the bar."""
        if self.best.ndcg < bar and "factors" in self.ladders:
            # Many distinct tastes need many factors, which small steps would not show.
            widest = self.first | {"factors": self.ladders["factors"][-1]}
            if widest not in self.tried:
                self.best = max(self.best, self._attempt(widest, threads), key=lambda t: t.ndcg)
        if self.best.ndcg >= bar:
            self._climb(self.ladders, threads)

    def _climb(self, ladders: dict[str, list[float]], threads: int) -> None:
        """Move one setting at a time along its ladder while that pays."""
        for name, ladder in ladders.items():
            start = ladder.index(self.best.settings[name])
            for values in (ladder[:start][::-1], ladder[start + 1 :]):
                for value in values:
                    settings = self.best.settings | {name: value}
                    if settings in self.tried:
                        break
                    trial = self._attempt(settings, threads)
                    if trial.ndcg <= self.best.ndcg * _WORTHWHILE:
                        break
                    self.best = trial
                if self.best.settings[name] != ladder[start]:
                    break

    def _attempt(self, settings: Settings, threads: int) -> _Trial:
        scorers = [
            fit_member(self.member, settings, s.history, self.seed, threads, self.stop, self.near)
            for s in self.splits
        ]
        self.tried.append(settings)
        lists = [_top_lists(*pair, threads) for pair in zip(scorers, self.splits, strict=True)]
        gains = [
            metrics.ndcg(_hits(top, split), split.wanted_counts, DEPTH)
            for top, split in zip(lists, self.splits, strict=True)
        ]
        return _Trial(settings, float(np.concatenate(gains).mean()), scorers, lists)


def tune(
    members: Sequence[str], history: History, options: BlendOptions, threads: int, stop: Flags
) -> dict[str, Choice] | None:
    """Return each member's best settings and its weight, or None if the likes are too few."""
    splits = _splits(history, options.seed)
    if not splits:
        return None
    searches = [_Search(member, options, splits, stop) for member in members]
    side_by_side(lambda search: search.begin(max(1, threads // len(members))), searches, threads)
    bar = _CONTENDER * max(search.best.ndcg for search in searches)
    for search in searches:
        if search.member != "ease":
            search.refine(bar, threads)
    weights, scales = _weigh([search.best for search in searches], splits, threads)
    return {
        search.member: Choice(search.best.settings, weight, scale, search.best.ndcg, search.near)
        for search, weight, scale in zip(searches, weights, scales, strict=True)
    }


def _splits(history: History, seed: int) -> list[_Split]:
    """Hold out a fifth of some people's likes, leaving each of them at least one."""
    random, opinions = np.random.default_rng(seed), history.opinions
    people, items = opinions.shape
    if history.likes.nnz > _MOST_LIKES:
        opinions = opinions[np.flatnonzero(random.random(people) < _MOST_LIKES / history.likes.nnz)]
        people = opinions.shape[0]
    who, is_like = matrices.row_of_each(opinions), opinions.data > 0
    like_counts = np.bincount(who[is_like], minlength=people)
    is_judge = np.zeros(people, bool)
    able = random.permutation(np.flatnonzero(like_counts > 1))
    needed = like_counts[able].cumsum().searchsorted(_FOLDS * _ENOUGH_HELD_OUT) + 1
    is_judge[able[: max(_JUDGES, needed)]] = True
    entries = random.permutation(np.flatnonzero(is_like & is_judge[who]))
    # Dealt in turn, a person's likes fall in different folds.
    entries = entries[np.argsort(who[entries], kind="stable")]
    if len(entries) < _FOLDS * _LEAST_HELD_OUT:
        return []
    splits = []
    for fold in range(min(_FOLDS, -(-_ENOUGH_HELD_OUT * _FOLDS // len(entries)))):
        held = np.sort(entries[fold::_FOLDS])
        is_kept = np.ones(opinions.nnz, bool)
        is_kept[held] = False
        judges, row, counts = np.unique(who[held], return_inverse=True, return_counts=True)
        wanted = row * items + opinions.indices[held]
        splits.append(_Split(History.of(matrices.only(opinions, is_kept)), judges, wanted, counts))
    return splits


def _top_lists(scorer: Scorer, split: _Split, threads: int) -> Array:
    opinions, likes = split.history
    lengths = np.linalg.norm(scorer.factors[1], axis=1) if scorer.factors else np.empty(0)

    def top(people: Ints) -> Array:
        seen = opinions[people]

        def unseen(part: Scorer) -> Array:
            scores = part.block(likes, people)
            scores[matrices.row_of_each(seen), seen.indices] = -np.inf
            return scores

        found = None
        if scorer.factors is not None and likes.shape[1] > selection.PRUNED_FROM:
            own, items = scorer.factors
            rest = unseen(replace(scorer, factors=None))
            found = selection.best_with_factors(rest, own[people], items, lengths, DEPTH)
        return (found or selection.best(unseen(scorer), DEPTH))[0]

    return np.vstack(matrices.in_blocks(top, split.judges, likes.shape[1], threads))


def _hits(lists: Array, split: _Split) -> Flags:
    return metrics.hits(lists, split.wanted, split.history.likes.shape[1])


def _weigh(
    trials: list[_Trial], splits: list[_Split], threads: int
) -> tuple[list[float], list[float]]:
    """Add one share at a time to whichever member helps most. Return weights and scales."""
    if len(trials) == 1:
        return [1.0], [1.0]
    pools = [_pool(trials, fold, split, threads) for fold, split in enumerate(splits)]
    is_there, is_hit, scores = (np.concatenate(part) for part in zip(*pools, strict=True))
    counts = np.concatenate([split.wanted_counts for split in splits])
    spreads = np.ma.array(scores, mask=np.broadcast_to(~is_there[:, None], scores.shape)).std(
        axis=2
    )
    scales = [float(scale) or 1.0 for scale in spreads.mean(axis=0).filled(0)]
    scores /= np.array(scales, np.float32)[:, None]

    def gains(blended: Array) -> Floats:
        top = selection.best(blended, DEPTH)[0]
        return metrics.ndcg(np.take_along_axis(is_hit, top, 1) & (top >= 0), counts, DEPTH)

    total = np.where(is_there, 0, -np.inf).astype(np.float32)
    shares, steps = np.zeros(len(trials)), []
    for _ in range(_WEIGHT_STEPS):
        found = [gains(total + scores[:, member]) for member in range(len(trials))]
        member = int(np.mean(found, axis=1).argmax())
        total += scores[:, member]
        shares[member] += 1
        steps.append((found[member], (shares / shares.sum()).tolist()))
    (alone, one_member), (blended, weights) = steps[0], max(steps, key=lambda step: step[0].mean())
    lead = blended - alone
    is_chance = lead.mean() < _ERRORS_TO_BLEND * lead.std() / np.sqrt(len(lead))
    is_small = counts.sum() < _ENOUGH_HELD_OUT
    return one_member if is_small and is_chance else weights, scales


def _pool(
    trials: list[_Trial], fold: int, split: _Split, threads: int
) -> tuple[Flags, Flags, Array]:
    """Pool the members' lists for each judge. Return which places count, the hits and all scores."""
    pooled = np.sort(np.hstack([trial.lists[fold] for trial in trials]))
    pooled[:, 1:][pooled[:, 1:] == pooled[:, :-1]] = -1
    likes = split.history.likes

    def scores(rows: Ints) -> Array:
        people, items = split.judges[rows], pooled[rows]
        return np.stack([trial.scorers[fold].at(likes, people, items) for trial in trials], axis=1)

    found = matrices.in_blocks(scores, np.arange(len(pooled)), likes.shape[1], threads)
    return pooled >= 0, _hits(pooled, split), np.concatenate(found)
