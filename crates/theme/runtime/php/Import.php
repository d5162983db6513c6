<?php

declare(strict_types=1);

namespace Trimsail;

use RuntimeException;
use WP_Upgrader;

/**
 * Copies the theme's pages, posts, menus and pictures into the database.
 *
 * It is a list of small steps, each safe to repeat. A request does as many as its time allows and notes where it
 * stopped, so that the next request goes on from there.
 */
final class Import
{
    private const LOCK = 'trimsail_import';
    private const LOCK_SECONDS = 90;
    private const MAX_SECONDS = 20;

    private function __construct(
        /** The version of the theme that is being imported, or was. Empty before the first import. */
        public string $build = '',
        public int $done = 0,
        /** -1 until the steps have been counted. */
        public int $total = 0,
        /** Whether to set the front page and the permalinks at the end. */
        public bool $takes_over = false,
        public string $error = '',
    ) {}

    public static function load(): self
    {
        /** @var array{format?: int, state?: array{build: string, done: int, total: int, takes_over: bool, error: string}} $stored */
        $stored = get_option(self::option(), []);
        return new self(...$stored['state'] ?? []);
    }

    public function is_running(): bool
    {
        return $this->done !== $this->total && $this->error === '';
    }

    public function start(bool $takes_over): void
    {
        (new self(Site::get()->build, total: -1, takes_over: $takes_over))->save();
    }

    /** Goes on for a while, unless another request is at it. */
    public static function advance(): void
    {
        require_once ABSPATH . 'wp-admin/includes/class-wp-upgrader.php';
        if (!WP_Upgrader::create_lock(self::LOCK, self::LOCK_SECONDS)) {
            return;
        }
        // The last holder of the lock may have moved on since this request read its options.
        wp_cache_delete('alloptions', 'options');
        $import = self::load();
        // The theme's own markup must arrive whole, whoever's request this is.
        kses_remove_filters();
        // Old articles must not ping every site that they link to.
        remove_action('publish_post', '_publish_post_hook', 5);
        try {
            $import->take_steps();
        } catch (RuntimeException $failure) {
            $import->error = $failure->getMessage();
        } finally {
            $import->save();
            kses_init();
            add_action('publish_post', '_publish_post_hook', 5);
            WP_Upgrader::release_lock(self::LOCK);
        }
    }

    /** @throws RuntimeException */
    private function take_steps(): void
    {
        $limit = (int) ini_get('max_execution_time');
        $seconds = $limit > 0 ? min($limit / 2, self::MAX_SECONDS) : self::MAX_SECONDS;
        /** @var int|float $seconds */
        $seconds = apply_filters('trimsail_import_seconds', $seconds);
        $deadline = microtime(true) + $seconds;
        $steps = $this->steps();
        $this->total = count($steps);
        foreach (array_slice($steps, $this->done) as $step) {
            $step();
            $this->done++;
            if (microtime(true) > $deadline) {
                return;
            }
        }
    }

    /** @return list<callable(): void> */
    private function steps(): array
    {
        $list = import_list();
        return [
            keep_texts(...),
            make_way_for_posts(...),
            ...array_map(
                static fn(array $picture): callable => static fn() => import_picture($picture),
                $list['media'],
            ),
            ...array_map(static fn(array $page): callable => static fn() => reserve_page($page), $list['pages']),
            ...array_map(static fn(array $page): callable => static fn() => fill_page($page), $list['pages']),
            $this->take_over(...),
        ];
    }

    private function take_over(): void
    {
        $front = post_id(source_key(Site::get()->front));
        if ($this->takes_over && $front !== 0) {
            update_option('show_on_front', 'page');
            update_option('page_on_front', $front);
        }
        // Addresses that are already public must not change.
        if ($this->takes_over && !has_own_content()) {
            use_pretty_permalinks();
        }
        $this->takes_over = false;
    }

    private function save(): void
    {
        update_option(self::option(), ['format' => Site::get()->format, 'state' => get_object_vars($this)], true);
    }

    private static function option(): string
    {
        return 'trimsail_import_' . Site::get()->slug;
    }
}
