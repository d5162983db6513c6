<?php

// Reads what the converter wrote under `content/`.

declare(strict_types=1);

namespace Trimsail;

/** The text of a file in the theme, or an empty string if there is none. */
function theme_text(string $path): string
{
    $file = get_parent_theme_file_path($path);
    return is_file($file) ? (string) file_get_contents($file) : '';
}

/** What ties a post to the page at `$path` in the source, across versions of the theme. */
function source_key(string $path): string
{
    return substr(hash('sha256', Site::get()->slug . "\n" . $path), 0, 16);
}

/** Whether this version of the theme has the page. */
function has_page(string $key): bool
{
    return (
        preg_match('/^[0-9a-f]{16}$/D', $key) === 1
        && is_file(get_parent_theme_file_path("content/pages/{$key}.json"))
    );
}
