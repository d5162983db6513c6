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
     */
    private function __construct(
        public readonly int $format,
        public readonly string $slug,
        public readonly string $name,
        public readonly string $front,
        public readonly string $build,
        public readonly array $tops,
        public readonly array $fields,
    ) {}

    public static function get(): self
    {
        if (self::$loaded === null) {
            /** @var array{format: int, slug: string, name: string, front: string, build: string, tops: list<string>, fields: list<string>} $notes */
            $notes = json_decode(theme_text('content/site.json'), associative: true);
            self::$loaded = new self(...$notes);
        }
        return self::$loaded;
    }
}
