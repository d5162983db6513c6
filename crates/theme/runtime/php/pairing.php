<?php

// Works out which blocks of a changed list are which of the list before the change.

declare(strict_types=1);

namespace Trimsail;

/** Blocks that share no more than this are paired only by their place. */
const MIN_LIKENESS = 0.5;

/** Bounds the time on a long list in which everything has changed. */
const MAX_COMPARISONS = 40_000;

/**
 * @param list<Tree> $old
 * @param list<Tree> $new
 * @param array<string, mixed> $unchanged The hashes of blocks that are known to be on both sides, if not in these lists.
 * @return array<int, int> For the index of each old block that is still there, its new index.
 */
function pairs_of(array $old, array $new, array $unchanged = []): array
{
    $pairs = equal_ends($old, $new);
    $pairs += equal_pairs(array_diff_key($old, $pairs), array_diff_key($new, array_flip($pairs)));

    $may_be_edited = static fn(Tree $tree): bool => !isset($unchanged[$tree->hash]);
    $old = array_filter($old, $may_be_edited);
    $new = array_filter($new, $may_be_edited);
    $pairs += alike_pairs(array_diff_key($old, $pairs), array_diff_key($new, array_flip($pairs)));
    foreach (array_diff_key($old, $pairs) as $index => $tree) {
        foreach (array_diff(likely_places($index, $pairs), $pairs) as $place) {
            if (
                isset($new[$place])
                && (are_of_a_kind($tree, $new[$place]) || $new[$place]->name === 'core/template-part')
            ) {
                $pairs[$index] ??= $place;
            }
        }
    }
    ksort($pairs);
    return $pairs;
}

/**
 * A block that was rewritten still follows the one that it followed, or comes before the one that it preceded.
 *
 * @param array<int, int> $pairs
 * @return list<int>
 */
function likely_places(int $index, array $pairs): array
{
    $places = $index === 0 ? [0] : [];
    if (isset($pairs[$index - 1])) {
        $places[] = $pairs[$index - 1] + 1;
    }
    if (isset($pairs[$index + 1])) {
        $places[] = $pairs[$index + 1] - 1;
    }
    return $places;
}

/**
 * The ends come first, so that each of several equal blocks keeps its own place.
 *
 * @param list<Tree> $old
 * @param list<Tree> $new
 * @return array<int, int>
 */
function equal_ends(array $old, array $new): array
{
    $pairs = [];
    $shorter = min(count($old), count($new));
    for ($index = 0; $index < $shorter && $old[$index]->hash === $new[$index]->hash; $index++) {
        $pairs[$index] = $index;
    }
    for (
        $back = 1;
        count($pairs) < $shorter && $old[count($old) - $back]->hash === $new[count($new) - $back]->hash;
        $back++
    ) {
        $pairs[count($old) - $back] = count($new) - $back;
    }
    return $pairs;
}

/**
 * @param array<int, Tree> $old
 * @param array<int, Tree> $new
 * @return array<int, int>
 */
function equal_pairs(array $old, array $new): array
{
    $places = [];
    $taken = [];
    $pairs = [];
    foreach ($new as $index => $tree) {
        $places[$tree->hash][] = $index;
    }
    foreach ($old as $index => $tree) {
        $turn = $taken[$tree->hash] ?? 0;
        $taken[$tree->hash] = $turn + 1;
        if (isset($places[$tree->hash][$turn])) {
            $pairs[$index] = $places[$tree->hash][$turn];
        }
    }
    return $pairs;
}

/**
 * @param array<int, Tree> $old
 * @param array<int, Tree> $new
 * @return array<int, int>
 */
function alike_pairs(array $old, array $new): array
{
    if ($old === [] || (count($old) * count($new)) > MAX_COMPARISONS) {
        return [];
    }
    $traits = array_map(traits_of(...), $new);
    $candidates = [];
    foreach ($old as $from => $tree) {
        [$words, $build] = traits_of($tree);
        foreach ($traits as $to => [$other_words, $other_build]) {
            $score = (likeness($words, $other_words) + likeness($build, $other_build)) / 2;
            if ($score > MIN_LIKENESS && are_of_a_kind($tree, $new[$to])) {
                $candidates[] = [-$score, abs($from - $to), $from, $to];
            }
        }
    }
    sort($candidates);
    $pairs = [];
    foreach ($candidates as [, , $from, $to]) {
        if (!in_array($to, $pairs, strict: true)) {
            $pairs[$from] ??= $to;
        }
    }
    return $pairs;
}

/**
 * The alike blocks that still have most of their words. Far from its place, a block's markup alone does not identify it.
 *
 * @param array<int, Tree> $old
 * @param array<int, Tree> $new
 * @return array<int, int>
 */
function reworded_pairs(array $old, array $new): array
{
    $has_same_words = static fn(int $to, int $from): bool => likeness(
        words_in(Tree::markup([$old[$from]])),
        words_in(Tree::markup([$new[$to]])),
    ) >= MIN_LIKENESS;
    return array_filter(alike_pairs($old, $new), $has_same_words, ARRAY_FILTER_USE_BOTH);
}

function are_of_a_kind(Tree $one, Tree $other): bool
{
    $has_same_tag = strtok($one->html[0], "<> \n") === strtok($other->html[0], "<> \n");
    // A new group around a group is not that group.
    return (
        $one->name === $other->name
        && ($has_same_tag || $one->inner === [])
        && !holds($one, $other)
        && !holds($other, $one)
    );
}

/** @return array{array<true>, array<true>} What it says, and how it and the blocks directly in it are built. */
function traits_of(Tree $tree): array
{
    $build = split_words(strtr($tree->html[0] . (string) wp_json_encode($tree->settings), '"<>,', '    '));
    $inside = array_map(static fn(Tree $inner): string => (string) $inner->name . $inner->html[0], $tree->inner);
    $words = words_in(Tree::markup([$tree]));
    return [$words === [] ? ['' => true] : $words, array_fill_keys([...$build, ...$inside], true)];
}

/**
 * @param list<Tree> $trees
 * @return array<string, int> Its keys are the hashes that only one block has, at any depth.
 */
function unique_hashes(array $trees): array
{
    return array_intersect(array_count_values(array_column(Tree::flatten($trees), 'hash')), [1]);
}

function holds(Tree $outer, Tree $inner): bool
{
    return in_array($inner->hash, array_column(Tree::flatten($outer->inner), 'hash'), strict: true);
}
