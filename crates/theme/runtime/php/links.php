<?php

// Addresses that are known only once the theme is installed.

declare(strict_types=1);

namespace Trimsail;

/** Where the source's files are, with a trailing slash. */
function files_url(): string
{
    return get_template_directory_uri() . '/site/';
}

/**
 * Replaces the converter's placeholders. A link to a page becomes `?page_id=N`, which outlives any change of slug
 * or permalink structure; `use_permalinks` makes it pretty on the way out.
 */
function fill_placeholders(string $html): string
{
    // A redirect may lead to another.
    for ($step = 0; $step < 3 && redirects() !== []; $step++) {
        $html = (string) preg_replace_callback(
            '~https://page\.trimsail\.invalid/([0-9a-f]{16})/~',
            static fn(array $match): string => (
                isset(redirects()[$match[1]])
                    ? strtr(redirects()[$match[1]], ['"' => '%22', '<' => '%3C', '\\' => '%5C'])
                    : $match[0]
            ),
            $html,
        );
    }
    $html = str_replace('https://file.trimsail.invalid/', files_url(), $html);
    $html = (string) preg_replace_callback(
        '~("?)https://(id|term)\.trimsail\.invalid/([0-9a-f]{16})/\1~',
        static fn(array $match): string => (string) ($match[2] === 'id' ? post_id($match[3]) : term_id($match[3])),
        $html,
    );
    return (string) preg_replace_callback(
        '~https://(page|media)\.trimsail\.invalid/([0-9a-f]{16})/(\??)~',
        static function (array $match): string {
            $id = post_id($match[2]);
            if ($match[1] === 'media') {
                return $id === 0 ? packed_picture_url($match[2]) : (string) wp_get_attachment_url($id);
            }
            return home_url("/?page_id={$id}") . ($match[3] === '' ? '' : '&amp;');
        },
        $html,
    );
}

/** Links within the site go out without its host, as the source had them: CSS marks `a[href^="http"]` as outside. */
function use_permalinks(string $html): string
{
    $html = str_replace('href="' . files_url(), 'href="' . without_own_host(files_url()), $html);
    return (string) preg_replace_callback(
        '~' . preg_quote(home_url('/?page_id='), '~') . '(\d+)(&amp;)?~',
        static function (array $match): string {
            $permalink = (int) $match[1] === 0 ? false : get_permalink((int) $match[1]);
            if ($permalink === false) {
                return $match[0];
            }
            $joint = str_contains($permalink, '?') ? '&amp;' : '?';
            return esc_url(without_own_host($permalink)) . (isset($match[2]) ? $joint : '');
        },
        $html,
    );
}

function without_own_host(string $url): string
{
    return str_starts_with($url, home_url('/')) ? wp_make_link_relative($url) : $url;
}

function encoded_path(string $path): string
{
    return implode('/', array_map(rawurlencode(...), explode('/', $path)));
}
