<?php

declare(strict_types=1);

namespace Trimsail;

/** What the loop that was drawn last means for the blocks around it. */
final class Loop
{
    public static ?self $last = null;

    /** @var array<string, int> The year of the newest post that each listing on this page has drawn, by its name. */
    public static array $newest_years = [];

    /** Whether the last of the cards below it was drawn, and so the divider after that card is. */
    public bool $shows_gap = true;

    /** @param int $room How many of the source's own cards may follow it on this page. */
    public function __construct(
        public readonly int $page,
        public readonly int $pages,
        public int $room,
    ) {}
}
