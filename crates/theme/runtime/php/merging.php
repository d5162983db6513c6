<?php

// Merges three versions of one block.

declare(strict_types=1);

namespace Trimsail;

/** Merges one block. It is null on a side that has deleted it. */
function merged_block(Merge $merge, Tree $base, ?Tree $mine, ?Tree $theirs): ?Tree
{
    if (in_array($theirs?->hash, [$base->hash, $mine?->hash], strict: true)) {
        return $mine;
    }
    if ($mine?->hash === $base->hash) {
        return $theirs;
    }
    if ($mine === null || $theirs === null || $mine->name !== $theirs->name) {
        return $merge->theirs_wins($mine === null ? [] : [$mine], $theirs === null ? [] : [$theirs]) ? $theirs : $mine;
    }
    return merged_edits($merge, $base, $mine, $theirs);
}

/** Both sides have edited the block. Its inner blocks are merged whoever wins the block itself. */
function merged_edits(Merge $merge, Tree $base, Tree $mine, Tree $theirs): Tree
{
    $outer = merged_own_parts($base, $mine, $theirs);
    $outer ??= $merge->theirs_wins([$mine->with([])], [$theirs->with([])]) ? $theirs : $mine;
    return $outer->with($merge->trees($base->inner, $mine->inner, $theirs->inner));
}

/** A block without its inner blocks, if the two sides changed different settings and pieces of HTML. */
function merged_own_parts(Tree $base, Tree $mine, Tree $theirs): ?Tree
{
    $html = $mine->html;
    foreach ([0, 1, 2] as $piece) {
        // Whether white space counts in the text depends on the tag before it.
        $before = $piece === 1 ? $base->html[0] : '';
        $old = canonical_html($before . $base->html[$piece]);
        $own = canonical_html($before . $mine->html[$piece]);
        $other = canonical_html($before . $theirs->html[$piece]);
        if ($own !== $old && $other !== $old && $own !== $other) {
            return null;
        }
        $html[$piece] = $own === $old ? $theirs->html[$piece] : $mine->html[$piece];
    }
    $settings = merged_settings($base->settings, $mine->settings, $theirs->settings);
    return $settings === null ? null : new Tree($mine->name, $settings, [$html[0], $html[1], $html[2]], []);
}

/**
 * @param array<mixed> $base
 * @param array<mixed> $mine
 * @param array<mixed> $theirs
 * @return null|array<mixed>
 */
function merged_settings(array $base, array $mine, array $theirs): ?array
{
    $merged = [];
    foreach (array_keys($mine + $theirs) as $name) {
        $value = merged_value($base[$name] ?? null, $mine[$name] ?? null, $theirs[$name] ?? null);
        if ($value === null) {
            return null;
        }
        $merged[$name] = $value[0];
    }
    return array_filter($merged, static fn(mixed $value): bool => $value !== null);
}

/** @return null|array{mixed} Null for a conflict. A value that is not set is null too. */
function merged_value(mixed $base, mixed $mine, mixed $theirs): ?array
{
    if (canonical_value($mine) === canonical_value($base)) {
        return [$theirs];
    }
    if (in_array(canonical_value($theirs), [canonical_value($base), canonical_value($mine)], strict: true)) {
        return [$mine];
    }
    $are_groups = is_array($mine) && is_array($theirs) && !array_is_list($mine) && !array_is_list($theirs);
    if (!$are_groups) {
        return null;
    }
    $merged = merged_settings(is_array($base) ? $base : [], $mine, $theirs);
    return $merged === null ? null : [$merged];
}
