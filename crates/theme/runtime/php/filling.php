<?php

// Makes the posts of an import, and gives them what the theme has for them.

declare(strict_types=1);

namespace Trimsail;

use RuntimeException;
use WP_Post;

/**
 * Makes an empty draft, so that other pages can link to it.
 *
 * @throws RuntimeException
 */
function reserve_page(Item $item): void
{
    if (!is_wanted($item->key)) {
        return;
    }
    if ($item->parent === '') {
        free_from_sample_draft($item->slug);
    }
    $hashes = ['post_title' => hash('sha256', RESERVED_TITLE), 'post_content' => hash('sha256', '')];
    $post = [
        'post_type' => $item->type,
        'post_title' => RESERVED_TITLE,
        'post_name' => $item->slug,
        'post_parent' => post_id($item->parent),
        'post_author' => get_current_user_id() !== 0 ? get_current_user_id() : first_administrator(),
        'comment_status' => 'closed',
        'meta_input' => [KEY => $item->key, HASHES => $hashes],
    ];
    if ($item->type === 'page') {
        $post['meta_input']['_wp_page_template'] = 'imported';
    }
    set_post_id($item->key, saved(wp_insert_post($post, true)));
}

/** A new WordPress holds `/privacy-policy/` for a draft. Unless someone has worked on that, it gives way. */
function free_from_sample_draft(string $slug): void
{
    $holder = get_page_by_path($slug);
    if ($holder instanceof WP_Post && $holder->post_status === 'draft' && is_sample($holder)) {
        change_quietly($holder, ['post_name' => "{$slug}-sample"]);
    }
}

/**
 * Gives the page this version's fields, each unless someone has edited it, and merges its content.
 *
 * @throws RuntimeException
 */
function fill_page(Item $item): void
{
    $id = post_id($item->key);
    if ($id === 0 || get_post_status($id) === 'trash') {
        return;
    }
    $wanted = wanted_fields($item);
    $free = array_filter($wanted, static fn(string $field): bool => is_untouched($id, $field), ARRAY_FILTER_USE_KEY);
    note_field_conflicts($id, array_diff_key($wanted, $free));
    $is_first = stored_base($id) === null;
    [$content, $base] = updated_content($id, $item);
    $is_changed = static fn(string $value, string $field): bool => $value !== field_value($id, $field);
    write_fields($id, $item, array_filter($free + ['post_content' => $content], $is_changed, ARRAY_FILTER_USE_BOTH));

    $current = array_map(
        static fn(string $field): string => field_value($id, $field),
        array_combine(array_keys($free), array_keys($free)),
    );
    $hashes = array_map(static fn(string $value): string => hash('sha256', $value), $current + $wanted);
    update_post_meta($id, HASHES, $hashes + import_hashes($id));
    store_base($id, $wanted['post_title'], $base);
    $slug = urldecode(field_value($id, 'post_name'));
    if (
        $is_first
        && $item->address !== ''
        && ($slug === $item->slug || str_ends_with(strtr($item->address, '/', '-'), $slug))
    ) {
        update_post_meta($id, ADDRESS, wp_slash($item->address));
    }
}

/** @return array<string, string> */
function wanted_fields(Item $item): array
{
    $fields = [
        'post_type' => $item->type,
        'post_status' => $item->status,
        'post_title' => htmlspecialchars($item->title, ENT_NOQUOTES),
        'post_excerpt' => $item->excerpt,
    ];
    if ($item->type !== 'post') {
        return $fields;
    }
    foreach (TAXONOMIES as $taxonomy) {
        $fields[$taxonomy] = implode(
            ',',
            term_list(array_map(static fn(string $key): int => term_id($key, $taxonomy), $item->terms)),
        );
    }
    return $fields
    + [
        'post_date' => $item->date,
        'post_author' => $item->author === ''
            ? field_value(post_id($item->key), 'post_author')
            : (string) author_id($item->author),
        '_thumbnail_id' => post_id($item->image) === 0 ? '' : (string) post_id($item->image),
    ];
}

/** @param array<string, string> $edited The theme's values for the fields that the owner has changed. */
function note_field_conflicts(int $id, array $edited): void
{
    // Version 2 wrote these two otherwise, so against its hashes every one would seem changed.
    if (stored_base($id) === null) {
        return;
    }
    $texts = array_intersect_key($edited, ['post_title' => true, 'post_excerpt' => true]);
    foreach ($texts as $field => $theirs) {
        $sides = [field_value($id, $field), $theirs];
        if ($sides[0] !== $theirs && hash('sha256', $theirs) !== (import_hashes($id)[$field] ?? null)) {
            note_conflict($id, $field, $sides, $sides);
        }
    }
}

/** @return array{string, string} The post's new content, and the base for the next merge. */
function updated_content(int $id, Item $item): array
{
    $theirs = $item->content();
    if ($item->type === 'page' && get_post_type($id) === 'post' && is_untouched($id, 'post_type')) {
        update_post_meta($id, '_wp_page_template', 'imported');
    }
    if ($item->type !== 'post' || !is_imported($id)) {
        return [merged_content($id, base_of($id), $theirs), $theirs];
    }
    // It holds its whole page, as every post of version 2 did. It keeps that only if the edits reach outside the text.
    $frame = fill_placeholders((string) (theme_json("content/pages/{$item->key}.frame.json")['exact'] ?? ''));
    $whole = (string) preg_replace_callback('~<!-- wp:post-content .*?/-->~', static fn(): string => $theirs, $frame);
    $merged = merged_content($id, base_of($id), $whole);
    $text = text_within(Tree::parse($frame), Tree::parse($merged));
    if ($text === null || conflicts_of($id) !== [] || !is_untouched($id, 'post_type')) {
        return [$merged, $whole];
    }
    delete_post_meta($id, '_wp_page_template');
    return [$merged === $whole ? $theirs : Tree::markup($text), $theirs];
}

/**
 * What stands in `$whole` where `$frame` has its Content block, if the two are otherwise the same.
 *
 * @param list<Tree> $frame
 * @param list<Tree> $whole
 * @return null|list<Tree>
 */
function text_within(array $frame, array $whole): ?array
{
    $place = (int) array_key_first(array_filter($frame, static fn(Tree $tree): bool => count_texts([$tree]) > 0));
    $length = max(0, count($whole) - count($frame) + 1);
    $middle = array_slice($whole, $place, $length);
    $around = [...array_slice($whole, 0, $place), $frame[$place], ...array_slice($whole, $place + $length)];
    if (Tree::hash_of($around) !== Tree::hash_of($frame)) {
        return null;
    }
    if ($frame[$place]->name === 'core/post-content') {
        return $middle;
    }
    $is_same_wrapper = $length === 1 && $middle[0]->own_hash() === $frame[$place]->own_hash();
    return $is_same_wrapper ? text_within($frame[$place]->inner, $middle[0]->inner) : null;
}

/**
 * @param array<string, string> $changes
 * @throws RuntimeException
 */
function write_fields(int $id, Item $item, array $changes): void
{
    if ($changes === []) {
        return;
    }
    $is_public = ($changes['post_status'] ?? get_post_status($id)) === 'publish';
    $post = ['ID' => $id] + array_diff_key($changes, array_flip(TAXONOMIES));
    if (isset($changes['post_date'])) {
        $post += ['edit_date' => true, 'post_date_gmt' => get_gmt_from_date($item->date)];
    }
    if (isset($changes['post_type'])) {
        $post['post_parent'] = post_id($item->parent);
    }
    if (($changes['_thumbnail_id'] ?? null) === '') {
        $post['_thumbnail_id'] = -1;
    }
    update_as_given($post + ['post_content' => field_value($id, 'post_content')]);
    foreach (array_intersect_key($changes, array_flip(TAXONOMIES)) as $taxonomy => $terms) {
        wp_set_object_terms($id, array_filter(wp_parse_id_list($terms)), $taxonomy);
    }
    if ($is_public) {
        // WordPress holds back a post that is dated ahead, but the source showed it.
        wp_publish_post($id);
    }
}
