<?php

// Merges three versions of one list of blocks: which of them stay, and in what order.

declare(strict_types=1);

namespace Trimsail;

/**
 * @param list<Tree> $base
 * @param list<Tree> $mine
 * @param list<Tree> $theirs
 * @return list<Tree>
 */
function merged_siblings(Merge $merge, array $base, array $mine, array $theirs): array
{
    $mine = labelled($mine, pairs_of($base, $mine), 'mine');
    $theirs = labelled($theirs, pairs_of($base, $theirs), 'theirs');
    $merged = array_filter($mine, is_string(...), ARRAY_FILTER_USE_KEY);
    $merged += added_only_in($theirs, $merged);
    foreach ($base as $index => $tree) {
        $merged[$index] = merged_block($merge, $tree, $mine[$index] ?? null, $theirs[$index] ?? null);
    }
    $merged = array_filter($merged);

    $order = order_of_shared($merge, array_keys($mine), array_keys($theirs), $merged);
    $order = interleave($order, array_keys($theirs));
    // A group that I made takes the place of the blocks that went into it.
    $order = interleave($order, interleave(array_keys($mine), array_keys($base)));
    return in_order($merged, $order);
}

/**
 * The order of the blocks that both sides still have.
 *
 * @param list<int|string> $mine
 * @param list<int|string> $theirs
 * @param array<Tree> $blocks By their labels.
 * @return list<int|string>
 */
function order_of_shared(Merge $merge, array $mine, array $theirs, array $blocks): array
{
    $my_order = array_values(array_intersect($mine, $theirs));
    $their_order = array_values(array_intersect($theirs, $mine));
    $merged = merged_order($my_order, $their_order);
    if ($merged !== null) {
        return $merged;
    }
    $sides = [in_order($blocks, $my_order), in_order($blocks, $their_order)];
    // Equal blocks that changed places are no conflict.
    $differs = Tree::hash_of($sides[0]) !== Tree::hash_of($sides[1]);
    return $differs && $merge->theirs_wins(...$sides) ? $their_order : $my_order;
}

/**
 * @param list<Tree> $trees
 * @param array<int, int> $pairs
 * @return array<Tree> The same in order, each by the index of its base, or by a name if it is new.
 */
function labelled(array $trees, array $pairs, string $side): array
{
    $bases = array_flip($pairs);
    $labelled = [];
    foreach ($trees as $index => $tree) {
        $labelled[$bases[$index] ?? "{$side} {$index}"] = $tree;
    }
    return $labelled;
}

/**
 * What both sides have added is there once.
 *
 * @param array<Tree> $labelled
 * @param array<Tree> $added_by_other
 * @return array<Tree>
 */
function added_only_in(array $labelled, array $added_by_other): array
{
    $known = array_flip(array_column($added_by_other, 'hash'));
    $is_added = static fn(Tree $tree, int|string $label): bool => is_string($label) && !isset($known[$tree->hash]);
    return array_filter($labelled, $is_added, ARRAY_FILTER_USE_BOTH);
}

/**
 * @param array<Tree> $trees By their labels.
 * @param list<int|string> $labels
 * @return list<Tree>
 */
function in_order(array $trees, array $labels): array
{
    return array_values(array_filter(array_map(
        static fn(int|string $label): ?Tree => $trees[$label] ?? null,
        $labels,
    )));
}

/**
 * Merges two orders of the same indices, place by place.
 *
 * @param list<int|string> $mine
 * @param list<int|string> $theirs
 * @return null|list<int|string> Null if the two sides have put different blocks in one place.
 */
function merged_order(array $mine, array $theirs): ?array
{
    $base = $mine;
    sort($base);
    $merged = [];
    foreach ($base as $place => $index) {
        if ($mine[$place] !== $index && $theirs[$place] !== $index && $mine[$place] !== $theirs[$place]) {
            return null;
        }
        $merged[] = $mine[$place] === $index ? $theirs[$place] : $mine[$place];
    }
    return count(array_unique($merged)) === count($base) ? $merged : null;
}

/**
 * The first order, with what only the second has put after the label that it follows there.
 *
 * @param list<int|string> $first
 * @param list<int|string> $second
 * @return list<int|string>
 */
function interleave(array $first, array $second): array
{
    $known = array_flip($first);
    $after = [];
    $last = 'start';
    foreach ($second as $label) {
        if (isset($known[$label])) {
            $last = $label;
        } else {
            $after[$last][] = $label;
        }
    }
    $order = $after['start'] ?? [];
    foreach ($first as $label) {
        array_push($order, $label, ...$after[$label] ?? []);
    }
    return $order;
}
