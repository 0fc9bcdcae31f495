"""Choosing members' settings and weights on likes held out of the training rows."""

from collections.abc import Callable, Sequence
from functools import partial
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
# A member that starts below this share of the best is not worth tuning, and one that is still
# below the second after its first setting is not worth tuning further.
_CONTENDER, _CLOSE_CONTENDER = 0.85, 0.93
# A smaller gain is as likely to be noise.
_WORTHWHILE = 1.003
_WEIGHT_STEPS = 8
# On a small table, a blend must beat its best member by so many standard errors.
_ERRORS_TO_BLEND = 2


class Choice(NamedTuple):
    """A member's part in a blend. `scale` is the usual spread of its scores."""

    settings: Settings
    weight: float
    scale: float = 1.0
    ndcg: float | None = None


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


def tune(
    members: Sequence[str], history: History, options: BlendOptions, threads: int, stop: Flags
) -> dict[str, Choice] | None:
    """Return each member's best settings and its weight, or None if the likes are too few."""
    splits = _splits(history, options.seed)
    if not splits:
        return None

    def attempt(member: str, settings: Settings, cores: int) -> _Trial:
        scorers = [
            fit_member(member, settings, s.history, options.seed, cores, stop) for s in splits
        ]
        lists = [_top_lists(*pair, cores) for pair in zip(scorers, splits, strict=True)]
        gains = [
            metrics.ndcg(_hits(top, split), split.wanted_counts, DEPTH)
            for top, split in zip(lists, splits, strict=True)
        ]
        return _Trial(settings, float(np.concatenate(gains).mean()), scorers, lists)

    def climb(member: str) -> _Trial:
        run = partial(attempt, member, cores=cores_each)
        best, ladders = trials[member], spaces[member][1]
        if best.ndcg < bar:
            # Many distinct tastes need many factors, which small steps would not show.
            widest = run(best.settings | {"factors": ladders["factors"][-1]})
            best = widest if widest.ndcg > best.ndcg else best
            if best.ndcg < _CLOSE_CONTENDER * leader:
                return best
        return _climb(run, best, ladders, leader)

    spaces = {member: search_space(member, options) for member in members}
    cores_each = max(1, threads // len(members))
    first = side_by_side(
        lambda member: attempt(member, spaces[member][0], cores_each), members, threads
    )
    trials = dict(zip(members, first, strict=True))
    leader = max(trial.ndcg for trial in first)
    bar = _CONTENDER * leader
    contenders = [
        member
        for member, (_, ladders) in spaces.items()
        if "factors" in ladders or (ladders and trials[member].ndcg >= bar)
    ]
    cores_each = max(1, threads // max(1, len(contenders)))
    trials |= zip(contenders, side_by_side(climb, contenders, threads), strict=True)
    weights, scales = _weigh(list(trials.values()), splits, threads)
    return {
        member: Choice(trial.settings, weight, scale, trial.ndcg)
        for (member, trial), weight, scale in zip(trials.items(), weights, scales, strict=True)
    }


def _climb(
    attempt: Callable[[Settings], _Trial],
    best: _Trial,
    ladders: dict[str, list[float]],
    leader: float,
) -> _Trial:
    """Move one setting at a time along its ladder while that pays. Settings interact, so twice."""
    tried = [best.settings]
    for name, ladder in [*ladders.items()] * 2:
        start = ladder.index(best.settings[name])
        for values in (ladder[:start][::-1], ladder[start + 1 :]):
            for value in values:
                settings = best.settings | {name: value}
                if settings in tried:
                    break
                tried.append(settings)
                trial = attempt(settings)
                if trial.ndcg <= best.ndcg * _WORTHWHILE:
                    break
                best = trial
            if best.settings[name] != ladder[start]:
                break
        if best.ndcg < _CLOSE_CONTENDER * leader:
            break
    return best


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

    def top(people: Ints) -> Array:
        scores, seen = scorer.block(likes, people), opinions[people]
        scores[matrices.row_of_each(seen), seen.indices] = -np.inf
        return selection.best(scores, DEPTH)[0]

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
        blocks = (trial.scorers[fold].block(likes, split.judges[rows]) for trial in trials)
        return np.stack([np.take_along_axis(block, pooled[rows], 1) for block in blocks], axis=1)

    found = matrices.in_blocks(scores, np.arange(len(pooled)), likes.shape[1], threads)
    return pooled >= 0, _hits(pooled, split), np.concatenate(found)
