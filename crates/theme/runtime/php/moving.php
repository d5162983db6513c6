<?php

// Finds the blocks that have moved under another parent, as grouping and ungrouping move them.

declare(strict_types=1);

namespace Trimsail;

/** Looks for the removed blocks among the added ones: first as they were, and then with some words changed. */
function with_moves(Matching $matching): Matching
{
    $unique = unique_hashes($matching->base);
    // An icon that every card has says nothing about where one of those cards went.
    $is_telling = static fn(Tree $tree): bool => (
        isset($unique[$tree->hash]) || in_array($tree, $matching->removed, strict: true)
    );
    $old = array_filter(Tree::flatten($matching->removed), $is_telling);
    $new = Tree::flatten($matching->added);
    $is_unmatched = static fn(Tree $tree): bool => (
        array_filter(array_map($matching->counterpart(...), Tree::flatten([$tree]))) === []
    );
    $is_all_new = static fn(Tree $tree): bool => !in_array(
        false,
        array_map($matching->is_new(...), Tree::flatten([$tree])),
        strict: true,
    );
    foreach ([equal_pairs(...), reworded_pairs(...)] as $find) {
        $pairs = $find(array_filter($old, $is_unmatched), array_filter($new, $is_all_new));
        ksort($pairs);
        foreach ($pairs as $from => $to) {
            // The block around it comes first, and may have taken it along.
            if ($is_unmatched($old[$from]) && $is_all_new($new[$to])) {
                $matching->moved[spl_object_id($old[$from])] = $old[$from];
                $matching->match($old[$from], $new[$to]);
            }
        }
    }
    return $matching;
}

/** Whether any move does not stay inside one of the outermost blocks. */
function has_move_between_siblings(Matching ...$sides): bool
{
    foreach ($sides as $side) {
        foreach ($side->base as $outer) {
            $moved = array_filter(
                Tree::flatten([$outer]),
                static fn(Tree $tree): bool => isset($side->moved[spl_object_id($tree)]),
            );
            $now_inside = Tree::flatten($side->counterpart($outer)->inner ?? []);
            foreach ($moved as $tree) {
                if (!in_array($side->counterpart($tree), $now_inside, strict: true)) {
                    return true;
                }
            }
        }
    }
    return false;
}

/** The block that now holds the counterpart of `$base`, or that counterpart itself if it is at the top. */
function new_container(Matching $side, Tree $base): ?Tree
{
    $counterpart = $side->counterpart($base);
    foreach (Tree::flatten($side->changed) as $tree) {
        if (in_array($counterpart, $tree->inner, strict: true)) {
            return $tree;
        }
    }
    return $counterpart;
}

/**
 * @param list<Tree> $trees
 * @param array<int, ?Tree> $replacements By the `spl_object_id` of the blocks that they replace. Null deletes one.
 * @param callable(Tree): bool $goes_if_emptied
 * @return list<Tree>
 */
function replaced(array $trees, array $replacements, callable $goes_if_emptied): array
{
    if ($replacements === []) {
        return $trees;
    }
    $result = [];
    foreach ($trees as $tree) {
        if (array_key_exists(spl_object_id($tree), $replacements)) {
            $result[] = $replacements[spl_object_id($tree)];
            continue;
        }
        $inner = replaced($tree->inner, $replacements, $goes_if_emptied);
        if ($inner === $tree->inner) {
            $result[] = $tree;
        } elseif ($inner !== [] || !$goes_if_emptied($tree)) {
            $result[] = $tree->with($inner);
        }
    }
    return array_values(array_filter($result));
}
