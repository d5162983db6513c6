<?php

// Finds the posts that the import made, and tells which of their fields have been edited.

declare(strict_types=1);

namespace Trimsail;

use RuntimeException;
use WP_Error;
use WP_Post;

/** Post meta: the key of the page or picture that the post came from. */
const KEY = '_trimsail_key';

/** Post meta: hashes of the post's fields as the import left them. Where one differs, someone has edited. */
const HASHES = '_trimsail_hashes';

/** Option: the keys of imported posts that were deleted for good. */
const DELETED = 'trimsail_deleted';

/** The title of a page between its reservation and its content. */
const RESERVED_TITLE = '(importing)';

/** The post that was imported under `$key`, in any status, or 0. */
function post_id(string $key): int
{
    return post_ids()[$key] ?? 0;
}

/** Keeps `post_id` right for the rest of the request. 0 stands for no post. */
function set_post_id(string $key, int $id): void
{
    post_ids()->offsetSet($key, $id);
}

/** @return \ArrayObject<string, int> Read from the database once for each request. */
function post_ids(): \ArrayObject
{
    /** @var null|\ArrayObject<string, int> $ids */
    static $ids = null;
    $ids ??= new \ArrayObject(read_post_ids());
    return $ids;
}

/** @return array<string, int> */
function read_post_ids(): array
{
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
    /** @var array<string, int> */
    return array_map(intval(...), array_column($rows, 1, 0));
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

/** Whether the post has the whole page in it, and needs no template around it. */
function is_imported(int $id): bool
{
    return $id !== 0 && get_page_template_slug($id) === 'imported';
}

/** Whether the post is shown in its own document from the source. */
function shows_source(int $id): bool
{
    return (
        key_of($id) !== ''
        && (is_imported($id) || get_post_type($id) === 'post')
        && (is_admin() || !post_password_required($id))
    );
}

function is_untouched(int $id, string $field): bool
{
    $hash = import_hashes($id)[$field] ?? null;
    if ($hash !== null) {
        return $hash === hash('sha256', field_value($id, $field));
    }
    // No import has written this field yet. WordPress gives every post a type, a date and an author, but nothing else.
    return match ($field) {
        'post_type', 'post_date', 'post_author' => true,
        'post_status' => field_value($id, 'post_title') === RESERVED_TITLE,
        default => field_value($id, $field) === '',
    };
}

function field_value(int $id, string $field): string
{
    if (in_array($field, TAXONOMIES, strict: true)) {
        return implode(',', term_list(array_column(shown_terms($id, $field), 'term_id')));
    }
    $value = get_post_field($field, $id, 'raw');
    return is_array($value) ? '' : (string) $value;
}

/**
 * @param list<int> $ids
 * @return list<int>
 */
function term_list(array $ids): array
{
    sort($ids);
    return array_values(array_unique(array_filter($ids)));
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
 * Gives posts other keys, all at once, so that two can swap.
 *
 * @param array<string> $keys The new ones, by the old.
 */
function change_keys(array $keys): void
{
    $ids = array_map(
        static fn(int|string $old): int => post_id((string) $old),
        array_combine($keys, array_keys($keys)),
    );
    foreach (array_keys($keys) as $old) {
        set_post_id((string) $old, 0);
    }
    foreach (array_filter($ids) as $key => $id) {
        set_post_id($key, $id);
        update_post_meta($id, KEY, $key);
    }
}

/**
 * `wp_update_post` would mark it as edited, and filter it as the current user's.
 *
 * @param array<string, string> $fields
 */
function change_quietly(WP_Post $post, array $fields): void
{
    global $wpdb;
    /** @var \wpdb $wpdb */
    // @mago-expect lint:no-direct-db-query
    $wpdb->update($wpdb->posts, $fields, ['ID' => $post->ID]);
    clean_post_cache($post);
}

/**
 * The request may be a visitor's, for whom WordPress would strip an edited page of its blocks' custom CSS.
 *
 * @param array<string, mixed> $post
 * @throws RuntimeException
 */
function update_as_given(array $post): void
{
    $given = addslashes((string) $post['post_content']);
    // A plugin may save another post meanwhile, which has to keep its own content.
    $unfiltered = '';
    $remember = static function (string $content) use (&$unfiltered): string {
        $unfiltered = $content;
        return $content;
    };
    $restore = static function (string $filtered) use (&$unfiltered, $given): string {
        return $unfiltered === $given ? $given : $filtered;
    };
    add_filter('content_save_pre', $remember, PHP_INT_MIN);
    add_filter('content_save_pre', $restore, PHP_INT_MAX);
    $result = wp_update_post(wp_slash($post), true);
    remove_filter('content_save_pre', $remember, PHP_INT_MIN);
    remove_filter('content_save_pre', $restore, PHP_INT_MAX);
    saved($result);
}

function first_administrator(): int
{
    return (int) (get_users(['role' => 'administrator', 'number' => 1, 'orderby' => 'ID', 'fields' => 'ID'])[0] ?? 0);
}

/** @throws RuntimeException */
function saved(int|WP_Error $result): int
{
    if ($result instanceof WP_Error) {
        throw new RuntimeException($result->get_error_message());
    }
    return $result;
}
