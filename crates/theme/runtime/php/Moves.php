<?php

declare(strict_types=1);

namespace Trimsail;

/**
 * Carries one side's edits to the blocks that the other side has moved under another parent, as grouping does.
 *
 * A `Merge` compares siblings, so it takes such a move for a deletion and an addition. Before it runs, the moved block
 * is therefore merged on its own and put in its new place, and its old place on the other side is reset to the base.
 */
final class Moves
{
    /** @var array<int, ?Tree> What replaces a block of either side, by its `spl_object_id`. Null deletes it. */
    private array $replacements = [];

    /** @var array<int, null> The blocks of the base that only hold an old place. */
    private array $placeholders = [];

    /** @var list<Tree> The merged blocks that the result must have. */
    private array $merged = [];

    /** @var array<string, bool> For two containers that compete for the same blocks, whether theirs has won. */
    private array $decisions = [];

    public function __construct(
        private readonly Merge $merge,
        private readonly Matching $mine,
        private readonly Matching $theirs,
    ) {
        $this->merge_outermost($mine->base);
    }

    /**
     * @param list<Tree> $trees
     * @return list<Tree>
     */
    public function apply_to_mine(array $trees): array
    {
        return replaced($trees, $this->replacements, $this->mine->is_new(...));
    }

    /**
     * @param list<Tree> $trees
     * @return list<Tree>
     */
    public function apply_to_theirs(array $trees): array
    {
        return replaced($trees, $this->replacements, $this->theirs->is_new(...));
    }

    /**
     * @param list<Tree> $result Of merging the two sides after the moves were applied to them.
     * @return null|list<Tree> Null if a moved block has been lost on the way.
     */
    public function finish(array $result): ?array
    {
        $result = replaced($result, $this->placeholders, static fn(): bool => false);
        $lost = array_diff(array_column($this->merged, 'hash'), array_column(Tree::flatten($result), 'hash'));
        return $lost === [] ? $result : null;
    }

    /** @param list<Tree> $base */
    private function merge_outermost(array $base): void
    {
        foreach ($base as $tree) {
            $by_me = isset($this->mine->moved[spl_object_id($tree)]);
            $by_them = isset($this->theirs->moved[spl_object_id($tree)]);
            if ($by_me || $by_them) {
                $this->merge_moved($tree, $by_me, $by_them);
            } else {
                $this->merge_outermost($tree->inner);
            }
        }
    }

    private function merge_moved(Tree $base, bool $by_me, bool $by_them): void
    {
        $mine = $this->mine->counterpart($base);
        $theirs = $this->theirs->counterpart($base);
        $merged = merged_block($this->merge, $base, $mine, $theirs);
        if ($merged !== null) {
            $this->merged[] = $merged;
        }
        $by_both = $by_me && $by_them;
        $goes_their_way = $by_both ? $this->their_container_wins($base) : $by_them;
        $this->replace($goes_their_way ? $theirs : $mine, $merged);
        $this->replace($goes_their_way ? $mine : $theirs, $by_both ? null : $base);
        $this->placeholders[spl_object_id($base)] = null;
    }

    private function replace(?Tree $tree, ?Tree $replacement): void
    {
        if ($tree !== null) {
            $this->replacements[spl_object_id($tree)] = $replacement;
        }
    }

    /** Both sides have moved the block. That is one conflict for all the blocks that went to the same two places. */
    private function their_container_wins(Tree $base): bool
    {
        $mine = new_container($this->mine, $base);
        $theirs = new_container($this->theirs, $base);
        if ($mine === null || $theirs === null || $mine->own_hash() === $theirs->own_hash()) {
            return false;
        }
        return $this->decisions[$mine->hash . $theirs->hash] ??= $this->merge->theirs_wins([$mine], [$theirs]);
    }
}
