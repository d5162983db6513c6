<?php

// Finds the posts that the import made, and makes them.

declare(strict_types=1);

namespace Trimsail;

use RuntimeException;
use WP_Error;
use WP_Post;

/** Post meta: the key of the page or picture that the post came from. */
const KEY = '_trimsail_key';

/** Post meta: hashes of the title and the content as the import left them. Where one differs, someone has edited. */
const HASHES = '_trimsail_hashes';

/** Option: the keys of imported posts that were deleted for good. */
const DELETED = 'trimsail_deleted';

/** The title of a page between its reservation and its content. */
const RESERVED_TITLE = '(importing)';

/** The post that was imported under `$key`, in any status, or 0. Give `$id` to announce a new one. */
function post_id(string $key, int $id = 0): int
{
    /** @var null|array<string, int> $ids */
    static $ids = null;
    if ($ids === null) {
        global $wpdb;
        /** @var \wpdb $wpdb */
        // A copy of a page copies its meta too. The original is the oldest, so it comes last and wins.
        // One query serves a whole import; `get_posts` would scan the meta table for every link.
        // @mago-expect lint:no-direct-db-query(2)
        /** @var list<array{string, string}> $rows */
        $rows = $wpdb->get_results(
            $wpdb->prepare(
                "SELECT meta_value, post_id FROM {$wpdb->postmeta} WHERE meta_key = %s ORDER BY post_id DESC",
                KEY,
            ),
            'ARRAY_N',
        );
        $ids = [];
        foreach ($rows as [$found, $post]) {
            $ids[$found] = (int) $post;
        }
    }
    if ($id !== 0) {
        $ids[$key] = $id;
    }
    return $ids[$key] ?? 0;
}

function key_of(int $id): string
{
    return (string) get_post_meta($id, KEY, true);
}

/** @return array<string, string> */
function import_hashes(int $id): array
{
    /** @var list<array<string, string>> $stored */
    $stored = get_post_meta($id, HASHES);
    return $stored[0] ?? [];
}

/** @param 'post_title'|'post_content' $field */
function is_untouched(int $id, string $field): bool
{
    return (import_hashes($id)[$field] ?? null) === field_hash($id, $field);
}

/** @param 'post_title'|'post_content' $field */
function field_hash(int $id, string $field): string
{
    $post = get_post($id);
    return $post instanceof WP_Post
        ? hash('sha256', $field === 'post_title' ? $post->post_title : $post->post_content)
        : '';
}

/** @return list<string> */
function deleted_keys(): array
{
    /** @var list<string> */
    return get_option(DELETED, []);
}

function is_wanted(string $key): bool
{
    return post_id($key) === 0 && !in_array($key, deleted_keys(), strict: true);
}

/**
 * @param array{key: string, file: string, alt: string} $picture
 * @throws RuntimeException
 */
function import_picture(array $picture): void
{
    if (!is_wanted($picture['key'])) {
        return;
    }
    // `photo.jpg.webp` becomes `photo.webp`.
    $name = (string) preg_replace('/\.\w+(?=\.webp$)/', '', wp_basename($picture['file']));
    $upload = wp_upload_bits(sanitize_file_name($name), null, theme_text('site/' . $picture['file']));
    if (!isset($upload['file'], $upload['type'])) {
        throw new RuntimeException("{$name}: " . (string) $upload['error']);
    }
    $file = (string) $upload['file'];
    $attachment = [
        'post_title' => esc_html(pathinfo($name, PATHINFO_FILENAME)),
        // Pictures and pages share their slugs, so `about.jpg` would take `/about/` from the page.
        'post_name' => "picture-{$picture['key']}",
        'post_mime_type' => $upload['type'],
        'meta_input' => [KEY => $picture['key'], '_wp_attachment_image_alt' => $picture['alt']],
    ];
    $id = post_id($picture['key'], saved(wp_insert_attachment(wp_slash($attachment), $file, 0, true)));
    // Thumbnails would take most of the import's time, and no imported page shows one.
    $size = wp_getimagesize($file);
    if ($size !== false) {
        $path = (string) get_post_meta($id, '_wp_attached_file', true);
        wp_update_attachment_metadata($id, ['width' => $size[0], 'height' => $size[1], 'file' => $path, 'sizes' => []]);
    }
}

/**
 * Makes an empty draft, so that other pages can link to it.
 *
 * @param array{key: string, title: string, slug: string, parent: string} $page
 * @throws RuntimeException
 */
function reserve_page(array $page): void
{
    if (!is_wanted($page['key'])) {
        return;
    }
    if ($page['parent'] === '') {
        free_from_sample_draft($page['slug']);
    }
    $hashes = ['post_title' => hash('sha256', RESERVED_TITLE), 'post_content' => hash('sha256', '')];
    $post = [
        'post_type' => 'page',
        'post_title' => RESERVED_TITLE,
        'post_name' => $page['slug'],
        'post_parent' => post_id($page['parent']),
        'post_author' => get_current_user_id() !== 0 ? get_current_user_id() : first_administrator(),
        'meta_input' => [KEY => $page['key'], HASHES => $hashes, '_wp_page_template' => 'imported'],
    ];
    post_id($page['key'], saved(wp_insert_post($post, true)));
}

/** A new WordPress holds `/privacy-policy/` for a draft. Unless someone has worked on that, it gives way. */
function free_from_sample_draft(string $slug): void
{
    global $wpdb;
    /** @var \wpdb $wpdb */
    $holder = get_page_by_path($slug);
    if ($holder instanceof WP_Post && $holder->post_status === 'draft' && is_sample($holder)) {
        // `wp_update_post` would mark it as edited.
        // @mago-expect lint:no-direct-db-query
        $wpdb->update($wpdb->posts, ['post_name' => "{$slug}-sample"], ['ID' => $holder->ID]);
        clean_post_cache($holder);
    }
}

/**
 * Gives the page this version's title and content, each unless someone has edited it.
 *
 * @param array{key: string, title: string, slug: string, parent: string} $page
 * @throws RuntimeException
 */
function fill_page(array $page): void
{
    $id = post_id($page['key']);
    if ($id === 0 || get_post_status($id) === 'trash') {
        return;
    }
    $fields = [
        'post_title' => htmlspecialchars($page['title'], ENT_NOQUOTES),
        'post_content' => fill_placeholders(theme_text("content/pages/{$page['key']}.html")),
    ];
    $hashes = import_hashes($id);
    $changes = [];
    foreach ($fields as $field => $value) {
        if (is_untouched($id, $field) && hash('sha256', $value) !== $hashes[$field]) {
            $changes[$field] = $value;
        }
    }
    if ($changes === []) {
        return;
    }
    $is_reserved = $hashes['post_title'] === hash('sha256', RESERVED_TITLE);
    $post = ['ID' => $id] + $changes + ($is_reserved ? ['post_status' => 'publish'] : []);
    saved(wp_update_post(wp_slash($post), true));
    foreach (array_keys($changes) as $field) {
        $hashes[$field] = field_hash($id, $field);
    }
    update_post_meta($id, HASHES, $hashes);
}

function first_administrator(): int
{
    return (int) (get_users(['role' => 'administrator', 'number' => 1, 'orderby' => 'ID', 'fields' => 'ID'])[0] ?? 0);
}

/** @throws RuntimeException */
function saved(int|WP_Error $result): int
{
    return $result instanceof WP_Error ? throw new RuntimeException($result->get_error_message()) : $result;
}
