<?php

declare(strict_types=1);

namespace Trimsail;

/** The markup of one of the source's menus, to be filled with the owner's links. */
final class Menu
{
    /**
     * @param array<string, array{string, string}> $items The markup and the address of each of the source's items.
     * @param list<array{link: ?string, current: ?string, parent: ?string}> $levels The markup for added items.
     */
    public function __construct(
        private readonly array $items,
        private readonly array $levels,
    ) {}

    /** @return array{string, ?string} The item's markup, and the address that it came with if it is the source's. */
    public function look(string $item, int $level, bool $has_children, bool $is_current): array
    {
        $own = $this->items[$item] ?? null;
        if ($own !== null && str_contains($own[0], '<!--items-->') === $has_children) {
            return $own;
        }
        return [$this->added_look($level, $has_children, $is_current), null];
    }

    private function added_look(int $level, bool $has_children, bool $is_current): string
    {
        $looks = $this->levels[min($level, count($this->levels) - 1)];
        $look = match (true) {
            $has_children => $looks['parent'],
            $is_current => $looks['current'],
            default => null,
        };
        $look ??= $looks['link'] ?? $this->levels[count($this->levels) - 1]['link'];
        return str_replace('trimsail-number', wp_unique_id(), (string) $look);
    }
}
