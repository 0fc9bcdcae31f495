"""Kernels that shorten one rule, and choose among many, by description length."""

import math

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from duckgrove.udf.arrays import Array, Flags, Floats, Ints

# A bit of theory counts for this much beside a bit of error.
_THEORY = 0.23


@njit(cache=True, nogil=True, error_model="numpy")
def generalise(
    passing: Array,
    bits: Floats,
    labels: Array,
    weights: Floats,
    costs: Floats,
    label: int,
    class_weights: Floats,
) -> tuple[Flags, Array, float, float, float]:
    """Drop conditions while that helps. `passing` is a bit set of cases for each condition.

    Returns the conditions kept, the cases covered, and the rule's confidence, correct weight and
    cost in bits. A rule that is not worth its bits has confidence -1.
    """
    count, words = passing.shape
    is_kept, kept_count = np.empty(count, np.bool_), count
    for condition in range(count):
        is_kept[condition] = True
    # For each condition, the weight and errors of the cases that fail it alone; last, those covered.
    sums, covered = np.empty((count + 1, 2)), np.empty(words, np.uint64)
    total = 0.0
    for weight in class_weights:
        total += weight
    while True:
        cost, right, size = -math.lgamma(kept_count + 1.0) / math.log(2), 0.0, 0
        for condition in range(count + 1):
            sums[condition, 0] = sums[condition, 1] = 0
            cost += bits[condition] if condition < count and is_kept[condition] else 0
        for word in range(words):
            none_failed, one_failed = ~np.uint64(0), np.uint64(0)
            for condition in range(count):
                if is_kept[condition]:
                    passes = passing[condition, word]
                    one_failed = (one_failed & passes) | (none_failed & ~passes)
                    none_failed &= passes
                    if not none_failed | one_failed:
                        break
            if word == words - 1 and len(labels) % 64:
                one_failed &= (np.uint64(1) << np.uint64(len(labels) % 64)) - np.uint64(1)
            covered[word] = none_failed
            for condition in range(count + 1 if none_failed | one_failed else 0):
                if condition < count and not is_kept[condition]:
                    continue
                members = (
                    one_failed & ~passing[condition, word] if condition < count else none_failed
                )
                weight = errors = 0.0
                while members:
                    case = word * 64 + np.int64(trailing_zeros(members))
                    members &= members - np.uint64(1)
                    weight += weights[case]
                    errors += weights[case] * costs[labels[case]]
                    if condition == count:
                        right += weights[case] * (labels[case] == label)
                        size += 1
                sums[condition, 0] += weight
                sums[condition, 1] += errors
        weight, errors = sums[count, 0], sums[count, 1]
        confidence, best, best_confidence = (weight - errors + 1) / (weight + 2), -1, -np.inf
        for condition in range(count):
            wider = weight + sums[condition, 0]
            without = (wider - errors - sums[condition, 1] + 1) / (wider + 2)
            if is_kept[condition] and without >= best_confidence - 1e-12:
                best, best_confidence = condition, without
        gain = _bits(class_weights[label], total) - _bits(right, weight)
        gain -= _bits(class_weights[label] - right, total - weight)
        is_worthwhile = _THEORY * cost <= gain
        if kept_count == 1 or (is_worthwhile and best_confidence < confidence - 1e-12):
            break
        is_kept[best] = False
        kept_count -= 1
    cases, size = np.empty(size, np.int32), 0
    for word, members in enumerate(covered):
        while members:
            cases[size] = word * 64 + np.int64(trailing_zeros(members))
            members &= members - np.uint64(1)
            size += 1
    return is_kept, cases, confidence if is_worthwhile and weight >= 0.99 else -1.0, right, cost


@njit(error_model="numpy", no_cpython_wrapper=True)
def _bits(part: float, whole: float) -> float:
    rest = whole - part
    if min(part, rest) < 1e-9:
        return 0.0
    return part * math.log2(whole / part) + rest * math.log2(whole / rest)


@njit(cache=True, nogil=True, error_model="numpy")
def shorten_message(
    is_chosen: Flags,
    classes: Ints,
    votes: Ints,
    bits: Floats,
    cases_by_rule: tuple[Ints, Array],
    rules_by_case: tuple[Ints, Array],
    labels: Array,
    weights: Floats,
    costs: Floats,
    error_rate: float,
    stop: Flags,
) -> None:
    """Add or drop the best single rule until none shortens the rules plus their errors."""
    error_bits = math.log2((len(costs) - 1) * (1 - error_rate) / error_rate)
    # How the errors would change if each rule were switched.
    changes, tally = np.zeros(len(votes)), np.zeros(len(costs), np.int64)
    starts, members = cases_by_rule
    first_rule, rules = rules_by_case
    for case in range(len(labels)):
        own = rules[first_rule[case] : first_rule[case + 1]]
        _account(own, is_chosen, classes, votes, costs, labels[case], weights[case], tally, changes)
    last = -1
    # Tied deletions could in principle go round for ever.
    for _ in range(20 * len(votes)):
        count, rule_bits = 0, 0.0
        for rule in range(len(votes)):
            count += is_chosen[rule]
            rule_bits += bits[rule] * is_chosen[rule]
        orders = math.lgamma(count + 1.0) / math.log(2)
        best, best_saving = -1, 0.0
        for rule in range(len(votes)):
            if is_chosen[rule]:
                theory = rule_bits - bits[rule] - orders + math.log2(float(count))
            else:
                theory = rule_bits + bits[rule] - orders - math.log2(count + 1.0)
            growth = (
                _THEORY * (max(0, theory) - max(0, rule_bits - orders)) + error_bits * changes[rule]
            )
            saving = np.floor(0.5 - 100 * growth)
            if rule != last and (
                saving > best_saving or (saving == best_saving and is_chosen[rule])
            ):
                best, best_saving = rule, saving
        if best < 0 or stop[0]:
            return
        for sign in (-1.0, 1.0):
            for case in members[starts[best] : starts[best + 1]]:
                own = rules[first_rule[case] : first_rule[case + 1]]
                _account(
                    own,
                    is_chosen,
                    classes,
                    votes,
                    costs,
                    labels[case],
                    sign * weights[case],
                    tally,
                    changes,
                )
            is_chosen[best] ^= sign < 0
        last = best


@njit(error_model="numpy", no_cpython_wrapper=True)
def _account(
    rules: Array,
    is_chosen: Flags,
    classes: Ints,
    votes: Ints,
    costs: Floats,
    label: int,
    weight: float,
    tally: Ints,
    changes: Floats,
) -> None:
    """Add to each rule that covers a case what switching it would do to that case's error."""
    for rule in rules:
        tally[classes[rule]] += votes[rule] * is_chosen[rule]
    first, second, most, next_most = -1, -1, 0, 0
    for rival, count in enumerate(tally):
        if count > most:
            first, second, most, next_most = rival, first, count, most
        elif count > next_most:
            second, next_most = rival, count
    error = costs[first, label] if first >= 0 else 1.0
    for rule in rules:
        own = classes[rule]
        count = tally[own] + (-votes[rule] if is_chosen[rule] else votes[rule])
        rival, lead = (second, next_most) if own == first else (first, most)
        winner = own if count > lead or (count == lead and own < rival) else rival
        changes[rule] += weight * ((costs[winner, label] if winner >= 0 else 1.0) - error)
    for rule in rules:
        tally[classes[rule]] = 0
