<?php

declare(strict_types=1);

namespace Trimsail;

/** What the converter noted about the whole site. */
final class Site
{
    private static ?self $loaded = null;

    /**
     * @param string $front The source path of the front page.
     * @param string $build Changes whenever any file of the theme does.
     * @param list<string> $tops The names at the top of `site/`.
     * @param list<string> $fields The names of the site's form fields.
     * @param string $served_at The folder that the source was built for, such as `project/`, or nothing.
     * @param string $posts_at What the addresses of the source's articles start with, such as `/blog/`.
     * @param array<string, string> $feeds `feed` or `sitemap` for each of the source's files that WordPress's own replace.
     * @param list<string> $search_indexes The paths of the files that the source's own search reads.
     * @param list<string> $error_pages The source paths of the 404 page and its translations.
     */
    private function __construct(
        public readonly int $format,
        public readonly string $slug,
        public readonly string $name,
        public readonly string $front,
        public readonly string $build,
        public readonly array $tops,
        public readonly array $fields,
        public readonly string $served_at,
        public readonly string $posts_at,
        public readonly array $feeds,
        public readonly array $search_indexes,
        public readonly array $error_pages,
    ) {}

    public static function get(): self
    {
        if (self::$loaded === null) {
            /** @var array{format: int, slug: string, name: string, front: string, build: string, tops: list<string>, fields: list<string>, served_at: string, posts_at: string, feeds: array<string, string>, search_indexes: list<string>, error_pages: list<string>} $notes */
            $notes = theme_json('content/site.json');
            self::$loaded = new self(...$notes);
        }
        return self::$loaded;
    }
}
