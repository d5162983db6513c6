<?php

// Keeps the source's addresses working.

declare(strict_types=1);

namespace Trimsail;

// Before WordPress's own redirects, which guess.
add_action('template_redirect', follow_old_path(...), 1);
add_filter('request', ignore_form_fields(...));

/** With plain permalinks WordPress answers any path with the front page. It also takes `/blog/page/2/` for its own. */
function path_names_a_post(): bool
{
    return (
        get_option('permalink_structure') !== ''
        && is_singular()
        && !is_paged()
        && (int) get_query_var('page') === 0
    );
}

/** @return array{string, string} The path and the query. */
function requested_address(): array
{
    $parts = explode('?', esc_url_raw(wp_unslash($_SERVER['REQUEST_URI'] ?? '')), 2);
    return [$parts[0], $parts[1] ?? ''];
}

function follow_old_path(): void
{
    [$whole_path, $query] = requested_address();
    $path = path_below(files_url(), $whole_path) ?? path_below(home_url('/'), $whole_path) ?? '';
    if ($path === '' || str_starts_with($path, 'index.php') || path_names_a_post()) {
        return;
    }
    // The source may have been served from a folder that WordPress is not in.
    $folder = Site::get()->served_at;
    $inside = str_starts_with("{$path}/", $folder) ? substr($path, strlen($folder)) : $path;
    foreach (array_unique([$path, $inside, ...shallower_paths($inside)]) as $candidate) {
        redirect_to_source(
            $candidate,
            $whole_path,
            $query,
            is_certain: in_array($candidate, [$path, $inside], strict: true),
        );
    }
}

/** Ends the request if the source had something at `$path` that is now elsewhere than `$asked`. */
function redirect_to_source(string $path, string $asked, string $query, bool $is_certain): void
{
    $page = page_url($path) ?? replacement_url($path);
    $url = $page ?? search_index_url($path) ?? file_url($path);
    if ($page !== null && in_array($page, array_map(get_permalink(...), error_page_ids()), strict: true)) {
        answer_404();
    } elseif ($url !== null && wp_make_link_relative($url) !== $asked) {
        $joint = str_contains($url, '?') ? '&' : '?';
        wp_redirect($url . ($query === '' ? '' : $joint . $query), $page !== null && $is_certain ? 301 : 302);
        exit();
    }
}

/** The decoded rest of `$path`, if it lies below the path of `$url`. */
function path_below(string $url, string $path): ?string
{
    $prefix = (string) wp_parse_url($url, PHP_URL_PATH);
    return str_starts_with($path, $prefix) ? rawurldecode(substr($path, strlen($prefix))) : null;
}

/**
 * What else a path may have meant. A script on `/about/` that asks for `data.json` sends `/about/data.json`,
 * one folder deeper than it did from `/about.html`.
 *
 * @return list<string>
 */
function shallower_paths(string $path): array
{
    $paths = [];
    $parts = explode('/', $path);
    $folders = str_contains(basename($path), '.') ? min(count($parts) - 1, 16) : 0;
    for ($skipped = $folders - 1; $skipped >= 0; $skipped--) {
        $paths[] = implode('/', array_diff_key($parts, [$skipped => true]));
    }
    return $paths;
}

/** @return list<string> The files that a static host would look for. */
function sources_of(string $path): array
{
    $stem = rtrim($path, '/');
    return array_map(static fn(string $source): string => ltrim($source, '/'), [
        $path,
        "{$stem}/index.html",
        "{$stem}.html",
        "{$stem}/index.htm",
    ]);
}

/** Where a redirect of the source leads, or what WordPress has in the place of its feed or its sitemap. */
function replacement_url(string $path): ?string
{
    $kind = Site::get()->feeds[$path] ?? null;
    if ($kind === 'feed') {
        return is_feed() ? null : get_feed_link();
    }
    if ($kind === 'sitemap') {
        $url = get_sitemap_url('index');
        return $url === false ? null : $url;
    }
    // The later pages of a listing are still at their addresses.
    $is_answered = get_option('permalink_structure') !== '' && is_singular();
    return $is_answered ? null : redirect_target($path);
}

function redirect_target(string $path): ?string
{
    $keys = array_map(source_key(...), sources_of($path));
    // An earlier version may have had a page for it, at an address of its own.
    $earlier = get_page_by_path($path, OBJECT, ['page']);
    if ($earlier instanceof \WP_Post) {
        $keys[] = key_of($earlier->ID);
    }
    foreach ($keys as $key) {
        if (isset(redirects()[$key])) {
            return wp_specialchars_decode(use_permalinks(fill_placeholders(redirects()[$key])));
        }
    }
    return null;
}

function page_url(string $path): ?string
{
    foreach (sources_of($path) as $source) {
        $id = published_page($source);
        if ($id !== 0) {
            return (string) get_permalink($id);
        }
    }
    return null;
}

function published_page(string $source): int
{
    $id = has_page(source_key($source)) ? post_id(source_key($source)) : 0;
    return $id !== 0 && get_post_status($id) === 'publish' ? $id : 0;
}

function file_url(string $path): ?string
{
    if (preg_match('~(^|/)\.\.(/|$)|[\\\\\0]~', $path) === 1) {
        return null;
    }
    // A picture that was converted has `.webp` added to its name.
    foreach ([$path, "{$path}.webp"] as $file) {
        if (is_file(get_parent_theme_file_path("site/{$file}"))) {
            return files_url() . encoded_path($file);
        }
    }
    return null;
}

/**
 * WordPress reads a form's `name` or `year` field as part of the address, and answers 404.
 *
 * @param array<string, mixed> $variables
 * @return array<mixed>
 */
function ignore_form_fields(array $variables): array
{
    global $wp;
    /** @var \WP $wp */
    if (is_admin()) {
        return $variables;
    }
    $from_path = wp_parse_args($wp->matched_query);
    foreach (array_diff(Site::get()->fields, ['s', 'p', 'page_id']) as $field) {
        if (filter_has_var(INPUT_POST, $field) || filter_has_var(INPUT_GET, $field)) {
            unset($variables[$field]);
            $variables += array_intersect_key($from_path, [$field => true]);
        }
    }
    return $variables;
}
