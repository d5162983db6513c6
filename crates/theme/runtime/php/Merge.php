<?php

declare(strict_types=1);

namespace Trimsail;

/**
 * Merges two changed versions of some blocks, `mine` and `theirs`, by what each did to their common `base`.
 *
 * Where both changed the same thing, mine wins unless the caller says otherwise, and the conflict is noted.
 */
final class Merge
{
    /** @var list<array{list<Tree>, list<Tree>}> Mine and theirs, always in the same order. A deletion has no blocks. */
    public array $conflicts = [];

    /** @param list<int>|true $won_by_theirs The numbers of the conflicts that theirs wins, or all. */
    public function __construct(
        private readonly array|bool $won_by_theirs = [],
    ) {}

    public function markup(string $base, string $mine, string $theirs): string
    {
        return Tree::markup($this->trees(Tree::parse($base), Tree::parse($mine), Tree::parse($theirs)));
    }

    /**
     * @param list<Tree> $base
     * @param list<Tree> $mine
     * @param list<Tree> $theirs
     * @return list<Tree>
     */
    public function trees(array $base, array $mine, array $theirs): array
    {
        if (Tree::hash_of($theirs) === Tree::hash_of($base)) {
            return $mine;
        }
        if (Tree::hash_of($mine) === Tree::hash_of($base)) {
            return $theirs;
        }
        $my_matching = with_moves(new Matching($base, $mine));
        $their_matching = with_moves(new Matching($base, $theirs));
        if (!has_move_between_siblings($my_matching, $their_matching)) {
            return merged_siblings($this, $base, $mine, $theirs);
        }
        $earlier_conflicts = $this->conflicts;
        $moves = new Moves($this, $my_matching, $their_matching);
        $merged = $moves->finish(merged_siblings(
            $this,
            $base,
            $moves->apply_to_mine($mine),
            $moves->apply_to_theirs($theirs),
        ));
        if ($merged !== null) {
            return $merged;
        }
        // The two sides have rebuilt these blocks in ways that do not fit together.
        $this->conflicts = $earlier_conflicts;
        return $this->theirs_wins($mine, $theirs) ? $theirs : $mine;
    }

    /**
     * Notes a conflict, and tells which side wins it.
     *
     * @param list<Tree> $mine
     * @param list<Tree> $theirs
     */
    public function theirs_wins(array $mine, array $theirs): bool
    {
        $number = count($this->conflicts);
        $this->conflicts[] = [$mine, $theirs];
        return $this->won_by_theirs === true || in_array($number, $this->won_by_theirs, strict: true);
    }
}
