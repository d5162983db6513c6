<?php

declare(strict_types=1);

namespace Trimsail;

/** Which block of a changed version is which of its base, at any depth. Blocks are known by `spl_object_id`. */
final class Matching
{
    /** @var array<int, Tree> The blocks of the base that are now inside another block, or outside the one they were in. */
    public array $moved = [];

    /** @var array<int, Tree> For each block of the base, the block that it has become. */
    private array $counterparts = [];

    /** @var array<int, true> The changed blocks that are counterparts. */
    private array $taken = [];

    /** @var list<Tree> The outermost blocks that are no longer among their siblings. */
    public array $removed = [];

    /** @var list<Tree> The outermost blocks that are new among their siblings. */
    public array $added = [];

    /** @var array<string, int> The hashes that the base has once and the changed version once too. */
    private readonly array $unchanged;

    /**
     * @param list<Tree> $base
     * @param list<Tree> $changed
     */
    public function __construct(
        public readonly array $base,
        public readonly array $changed,
    ) {
        $this->unchanged = array_intersect_key(unique_hashes($base), unique_hashes($changed));
        $this->match_siblings($base, $changed);
    }

    /** Null if the block was deleted. */
    public function counterpart(Tree $base): ?Tree
    {
        return $this->counterparts[spl_object_id($base)] ?? null;
    }

    public function is_new(Tree $changed): bool
    {
        return !isset($this->taken[spl_object_id($changed)]);
    }

    /**
     * @param list<Tree> $old
     * @param list<Tree> $new
     */
    private function match_siblings(array $old, array $new): void
    {
        $pairs = pairs_of($old, $new, $this->unchanged);
        foreach ($pairs as $from => $to) {
            $this->match($old[$from], $new[$to]);
        }
        array_push($this->removed, ...array_diff_key($old, $pairs));
        array_push($this->added, ...array_diff_key($new, array_flip($pairs)));
    }

    public function match(Tree $old, Tree $new): void
    {
        $this->counterparts[spl_object_id($old)] = $new;
        $this->taken[spl_object_id($new)] = true;
        $this->match_siblings($old->inner, $new->inner);
    }
}
