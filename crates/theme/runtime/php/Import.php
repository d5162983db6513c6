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
    /** With the theme's slug, the option that holds the state. */
    public const OPTION = 'trimsail_import_';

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
        /** The slug of the theme whose content this one takes over. */
        public string $predecessor = '',
        /** @var list<string> The pictures that WordPress refused, each with its reason. */
        public array $refused = [],
    ) {}

    public static function load(): self
    {
        /** @var array{format?: int, state?: array{build: string, done: int, total: int, takes_over: bool, error: string, predecessor?: string, refused?: list<string>}} $stored */
        $stored = get_option(self::OPTION . Site::get()->slug, []);
        return new self(...$stored['state'] ?? []);
    }

    public function is_running(): bool
    {
        return $this->done !== $this->total && $this->error === '';
    }

    public function start(bool $takes_over, string $predecessor = ''): void
    {
        (new self(Site::get()->build, total: -1, takes_over: $takes_over, predecessor: $predecessor))->save();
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
        $list = ImportList::get();
        $for_each = static fn(callable $step, array $all): array => array_map(
            static fn(mixed $one): callable => static fn() => $step($one),
            $all,
        );
        /** @var list<callable(): void> */
        return [
            fn() => take_over_content($this->predecessor),
            follow_renamed_menus(...),
            prepare_for_posts(...),
            ...$for_each($this->import_picture(...), $list->media),
            ...$for_each(import_term(...), $list->terms),
            ...$for_each(reserve_page(...), $list->items),
            ...$for_each(fill_page(...), $list->items),
            join_menus(...),
            update_designs(...),
            retire_pages(...),
            keep_styles(...),
            keep_texts(...),
            $this->take_over(...),
        ];
    }

    /**
     * Pages show the theme's own copy of a picture that the Media Library will not take.
     *
     * @param array{key: string, source: string, file: string, alt: string} $picture
     */
    private function import_picture(array $picture): void
    {
        try {
            import_picture($picture);
        } catch (RuntimeException $failure) {
            $this->refused[] = $failure->getMessage();
        }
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
            set_site_identity();
            use_pretty_permalinks();
        }
        $this->takes_over = false;
    }

    private function save(): void
    {
        update_option(
            self::OPTION . Site::get()->slug,
            ['format' => Site::get()->format, 'state' => get_object_vars($this)],
            true,
        );
    }
}
