<?php

// Reads what the converter wrote under `content/`.

declare(strict_types=1);

namespace Trimsail;

/** Starts each file under `content/`, and with `.php` added to its name keeps the web server from showing it. */
const GUARD = "<?php __halt_compiler(); ?>\n";

/** The text of a file in the theme, or an empty string if there is none. */
function theme_text(string $path): string
{
    $is_guarded = str_starts_with($path, 'content/');
    $file = get_parent_theme_file_path($is_guarded ? "{$path}.php" : $path);
    return is_file($file) ? (string) file_get_contents($file, offset: $is_guarded ? strlen(GUARD) : 0) : '';
}

/** @return array<mixed> */
function theme_json(string $path): array
{
    /** @var array<mixed> */
    return json_decode(theme_text($path), associative: true) ?? [];
}

/** @return array<string, string> The text of each file in these folders, by its path. */
function theme_texts(string ...$folders): array
{
    $texts = [];
    foreach ($folders as $folder) {
        $path = get_parent_theme_file_path($folder);
        foreach (is_dir($path) ? array_diff((array) scandir($path), ['.', '..']) : [] as $file) {
            $name = basename((string) $file, '.php');
            $texts["{$folder}/{$name}"] = theme_text("{$folder}/{$name}");
        }
    }
    return $texts;
}

/** What ties a post to the page at `$path` in the source, across versions of the theme. */
function source_key(string $path, ?string $slug = null): string
{
    return substr(hash('sha256', ($slug ?? Site::get()->slug) . "\n" . $path), 0, 16);
}

/** Whether this version of the theme has the page. */
function has_page(string $key): bool
{
    return (
        preg_match('/^[0-9a-f]{16}$/D', $key) === 1
        && is_file(get_parent_theme_file_path("content/pages/{$key}.json.php"))
    );
}

/** The text of a part or a menu's design, which an edited page may still use after the source has dropped it. */
function current_or_kept_text(string $path): string
{
    $text = theme_text($path);
    return $text !== '' ? $text : kept_texts()[$path] ?? '';
}

/** @return array<string> What the last import noted: the `texts` of its files, or the `keys` of its pages. */
function kept(string $kind, ?string $slug = null): array
{
    /** @var array<string, array<string>> $kept */
    $kept = get_option('trimsail_kept_' . ($slug ?? Site::get()->slug), []);
    return $kept[$kind] ?? [];
}

/** @return array<string, string> */
function kept_texts(): array
{
    /** @var array<string, string> */
    return kept('texts');
}

/** Copies this version's parts and designs to where `current_or_kept_text` and the next version find them. */
function keep_texts(): void
{
    $kept = [
        'format' => Site::get()->format,
        'texts' => theme_texts('parts', 'templates', 'content/menus') + kept_texts(),
        'keys' => array_column(ImportList::get()->items, 'key'),
    ];
    update_option('trimsail_kept_' . Site::get()->slug, $kept, false);
}

/** @return array<string> Where each of the source's pages that is no page here leads, by its key. */
function redirects(): array
{
    /** @var null|array<string> $redirects */
    static $redirects = null;
    if ($redirects === null) {
        /** @var array<string> $read */
        $read = theme_json('content/redirects.json');
        $redirects = $read;
    }
    return $redirects;
}

/** @return array<mixed> The `card` and the `pager` of one of the source's listings. */
function listing(string $name): array
{
    return theme_json('content/listings/' . sanitize_key($name) . '.json');
}
