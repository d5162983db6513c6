<?php

// Knows a theme under another name as a newer version of the site, and hands it the earlier one's content.

declare(strict_types=1);

namespace Trimsail;

use WP_Post;

/** Two sites made from one template share their markup, but not this much of their words. */
const MIN_SAME_WORDS = 0.6;

/** Enough pages to tell. */
const COMPARED_PAGES = 20;

add_action('after_switch_theme', static function (): void {
    $earlier = array_values(array_filter(earlier_themes(), is_same_site(...)))[0] ?? null;
    if ($earlier !== null) {
        Import::load()->start(takes_over: false, predecessor: $earlier);
    }
});

/** @return list<string> The slugs of the other themes whose front page is here, while this one's is not. */
function earlier_themes(): array
{
    if (post_id(source_key(Site::get()->front)) !== 0) {
        return [];
    }
    $slugs = [];
    foreach (array_keys(wp_load_alloptions()) as $option) {
        $slug = substr((string) $option, strlen(Import::OPTION));
        if (str_starts_with((string) $option, Import::OPTION) && post_id(source_key(Site::get()->front, $slug)) !== 0) {
            $slugs[] = $slug;
        }
    }
    return $slugs;
}

function is_same_site(string $slug): bool
{
    $old = '';
    $new = '';
    foreach (array_slice(ImportList::get()->items, 0, COMPARED_PAGES) as $item) {
        $id = post_id(source_key($item->source, $slug));
        if ($id !== 0) {
            $old .= base_of($id) ?? field_value($id, 'post_content');
            $new .= theme_text("content/pages/{$item->key}.html");
        }
    }
    return likeness(words_in($old), words_in($new)) >= MIN_SAME_WORDS;
}

/** Makes the database what it would be if the earlier theme had had this one's name. `$slug` is empty if there is none. */
function take_over_content(string $slug): void
{
    if ($slug === '') {
        return;
    }
    $list = ImportList::get();
    $keys = [];
    foreach ([...array_column($list->items, 'source'), ...array_column($list->media, 'source')] as $source) {
        $keys[source_key($source, $slug)] = source_key($source);
    }
    foreach (array_keys(kept('texts', $slug)) as $path) {
        $source = "menu\n" . basename((string) $path, '.json');
        $keys[source_key($source, $slug)] = source_key($source);
    }
    change_keys($keys);
    update_option(DELETED, array_map(static fn(string $key): string => $keys[$key] ?? $key, deleted_keys()), false);

    $names = $keys
    + [
        "\"theme\":\"{$slug}\"" => '"theme":"' . get_stylesheet() . '"',
        "/{$slug}/site/" => '/' . get_template() . '/site/',
    ];
    $rename = static fn(mixed $text): mixed => is_string($text) ? strtr($text, $names) : $text;
    foreach (['trimsail_kept_', KEPT_STYLES] as $option) {
        update_option($option . Site::get()->slug, map_deep(get_option($option . $slug, []), $rename), false);
    }
    foreach (saved_designs($slug) as $post) {
        wp_set_object_terms($post->ID, get_stylesheet(), 'wp_theme');
    }
    $types = ['page', 'post', 'wp_block', 'wp_navigation', 'wp_template_part', 'wp_template'];
    /** @var list<int> $ids */
    $ids = get_posts([
        'post_type' => $types,
        'post_status' => array_keys(get_post_stati()),
        'numberposts' => -1,
        'fields' => 'ids',
    ]);
    foreach ($ids as $id) {
        rename_in_post($id, $names);
    }
    if (wp_get_custom_css($slug) !== '' && wp_get_custom_css() === '') {
        wp_update_custom_css_post(wp_get_custom_css($slug));
    }
    delete_option(Import::OPTION . $slug);
}

/** @param array<string, string> $names */
function rename_in_post(int $id, array $names): void
{
    $base = key_of($id) === '' ? null : base_of($id);
    if ($base !== null) {
        store_base($id, stored_base($id)['title'] ?? '', strtr($base, $names));
    }
    $post = get_post($id);
    if ($post instanceof WP_Post && strtr($post->post_content, $names) !== $post->post_content) {
        change_quietly($post, ['post_content' => strtr($post->post_content, $names)]);
    }
    clean_post_cache($id);
}

// A zip from another machine does not know how many came before it, and WordPress would call it older.
add_filter(
    'upgrader_source_selection',
    static function (mixed $folder): mixed {
        $header = is_string($folder) && basename($folder) === get_template() ? "{$folder}style.css" : '';
        $text = is_file($header) && wp_is_writable($header) ? (string) file_get_contents($header) : '';
        $installed = (int) substr((string) wp_get_theme(get_template())->get('Version'), strlen('1.'));
        $number = [];
        if (
            !str_contains($text, Site::get()->build)
            && preg_match('/^Version: 1\.(\d+)\+/m', $text, $number) === 1
            && (int) $number[1] <= $installed
        ) {
            global $wp_filesystem;
            /** @var \WP_Filesystem_Base $wp_filesystem */
            $wp_filesystem->put_contents(
                $header,
                str_replace($number[0], 'Version: 1.' . ($installed + 1) . '+', $text),
                0o644,
            );
        }
        return $folder;
    },
    5,
);
