<?php

declare(strict_types=1);

namespace Trimsail;

/** The document around a page's content, as the source had it. Its markup comes from the theme's own files. */
final class Shell
{
    /**
     * @param array<string, string> $html The attributes of `<html>`.
     * @param array<string, string> $body The attributes of `<body>`.
     * @param string $base What the source's relative URLs started from.
     * @param string $styles The part of the head that the editor needs.
     * @param string $foot The scripts that end the body.
     */
    private function __construct(
        public readonly string $doctype,
        public readonly array $html,
        public readonly array $body,
        public readonly string $title,
        public readonly string $base,
        public readonly string $head,
        public readonly string $styles,
        public readonly string $foot,
        public readonly bool $scripted,
    ) {}

    /** The shell of the page that the post came from, or else the front page's. */
    public static function of_post(int $id): self
    {
        $key = has_page(key_of($id)) ? key_of($id) : source_key(Site::get()->front);
        /** @var array{doctype: string, html: array<string, string>, body: array<string, string>, title: string, base: string, head: string, styles: string, foot: string, scripted: bool} $parts */
        $parts = json_decode(fill_placeholders(theme_text("content/pages/{$key}.json")), associative: true);
        return new self(...$parts);
    }

    /** For what has no source, such as a new post: the site's styles, and no script that expects its markup. */
    public function styles_only(): self
    {
        $head = '<meta name="viewport" content="width=device-width, initial-scale=1">' . $this->styles;
        return new self('<!DOCTYPE html>', $this->html, [], '', '/', $head, $this->styles, '', scripted: false);
    }

    /** @param array<string, string> $attributes */
    public static function start_tag(string $name, array $attributes): string
    {
        foreach ($attributes as $attribute => $value) {
            $name .= " {$attribute}=\"" . htmlspecialchars($value) . '"';
        }
        return "<{$name}>";
    }
}
