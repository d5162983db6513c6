<?php

// Keeps the source's addresses working.

declare(strict_types=1);

namespace Trimsail;

use WP_Query;

// Before WordPress's own redirects, which guess.
add_action('template_redirect', follow_old_path(...), 1);
add_action('template_redirect', show_source_404(...), 20);
add_filter('request', prefer_imported_page(...));
add_filter('request', ignore_form_fields(...));
add_action('pre_get_posts', keep_404_out_of_search(...));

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

function follow_old_path(): void
{
    $request = esc_url_raw(wp_unslash($_SERVER['REQUEST_URI'] ?? ''));
    [$whole_path, $query] = explode('?', $request, 2) + ['', ''];
    $path = path_below(files_url(), $whole_path) ?? path_below(home_url('/'), $whole_path) ?? '';
    if ($path === '' || str_starts_with($path, 'index.php') || path_names_a_post()) {
        return;
    }
    // The source may have been served from a folder that WordPress is not in.
    $folder = Site::get()->served_at;
    $inside = str_starts_with("{$path}/", $folder) ? substr($path, strlen($folder)) : $path;
    foreach (array_unique([$path, $inside, ...readings($inside)]) as $reading) {
        $page = page_url($reading);
        $url = $page ?? file_url($reading);
        if ($url !== null && wp_make_link_relative($url) !== $whole_path) {
            $joint = str_contains($url, '?') ? '&' : '?';
            wp_redirect(
                $url . ($query === '' ? '' : $joint . $query),
                $page !== null && in_array($reading, [$path, $inside], strict: true) ? 301 : 302,
            );
            exit();
        }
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
function readings(string $path): array
{
    $readings = [];
    $parts = explode('/', $path);
    $folders = str_contains(basename($path), '.') ? min(count($parts) - 1, 16) : 0;
    for ($skipped = $folders - 1; $skipped >= 0; $skipped--) {
        $readings[] = implode('/', array_diff_key($parts, [$skipped => true]));
    }
    return $readings;
}

function page_url(string $path): ?string
{
    $stem = rtrim($path, '/');
    foreach ([$path, "{$stem}/index.html", "{$stem}.html", "{$stem}/index.htm"] as $source) {
        $id = published_page(ltrim($source, '/'));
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
            return files_url() . implode('/', array_map(rawurlencode(...), explode('/', $file)));
        }
    }
    return null;
}

/** The status stays 404. */
function show_source_404(): void
{
    $id = is_404() ? published_page('404.html') : 0;
    if ($id !== 0) {
        $GLOBALS['wp_query'] = new WP_Query(['page_id' => $id]);
        $GLOBALS['post'] = get_post($id);
    }
}

function keep_404_out_of_search(WP_Query $query): void
{
    if ($query->is_search() && $query->is_main_query() && !is_admin()) {
        /** @var list<int> $others */
        $others = $query->get('post__not_in', []);
        $query->set('post__not_in', [...$others, published_page('404.html')]);
    }
}

/**
 * WordPress takes `/tag/boats/` for one of its archives, even where the site has a page by that address.
 *
 * @param array<mixed> $variables
 * @return array<mixed>
 */
function prefer_imported_page(array $variables): array
{
    global $wp;
    /** @var \WP $wp */
    $page = $wp->request === '' || isset($variables['pagename']) ? null : get_page_by_path($wp->request);
    return (
        $page instanceof \WP_Post && key_of($page->ID) !== '' && $page->post_type === 'page'
            ? ['pagename' => $wp->request]
            : $variables
    );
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
