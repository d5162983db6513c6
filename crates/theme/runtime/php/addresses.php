<?php

// Keeps a page or a post at an address that WordPress would not give it, such as one in a folder that is no page.

declare(strict_types=1);

namespace Trimsail;

use WP_Post;

/** Post meta: its path, without a slash at either end. */
const ADDRESS = '_trimsail_address';

add_filter('page_link', kept_address(...), 10, 3);
add_filter('post_link', kept_address(...), 10, 3);
add_filter('request', prefer_imported_page(...));

// Once the owner chooses a slug or a parent, WordPress's own address counts.
add_action(
    'post_updated',
    static function (int $id, WP_Post $now, WP_Post $before): void {
        $is_moved = $now->post_name !== $before->post_name || $now->post_parent !== $before->post_parent;
        if ($is_moved && $now->post_status === 'publish' && $before->post_status === 'publish') {
            delete_post_meta($id, ADDRESS);
        }
    },
    10,
    3,
);

function kept_address(string $url, int|WP_Post $post, bool $is_pattern = false): string
{
    $id = $post instanceof WP_Post ? $post->ID : $post;
    $address = (string) get_post_meta($id, ADDRESS, true);
    $is_kept =
        $address !== ''
        && !$is_pattern
        && has_clean_permalinks()
        && is_published($id)
        && (int) get_option('page_on_front') !== $id;
    return $is_kept ? home_url(user_trailingslashit(encoded_path($address))) : $url;
}

function has_clean_permalinks(): bool
{
    $structure = (string) get_option('permalink_structure');
    return $structure !== '' && !str_contains($structure, 'index.php');
}

/** WordPress takes `/tag/boats/` for one of its archives, even where the site has a page by that address. */
function imported_at(string $path): ?WP_Post
{
    $page = $path === '' ? null : get_page_by_path($path, OBJECT, ['page']);
    if ($page instanceof WP_Post) {
        return key_of($page->ID) === '' ? null : $page;
    }
    if (!str_contains($path, '/')) {
        return null;
    }
    $query = [
        'post_type' => ['page', 'post'],
        'numberposts' => 1,
        'meta_query' => [['key' => ADDRESS, 'value' => rawurldecode($path)]],
    ];
    $post = get_posts($query)[0] ?? null;
    return $post instanceof WP_Post ? $post : null;
}

/**
 * @param array<mixed> $variables
 * @return array<mixed>
 */
function prefer_imported_page(array $variables): array
{
    global $wp;
    /** @var \WP $wp */
    $post = imported_at($wp->request);
    $parts = [];
    if ($post === null && preg_match('~^(.+)/page/(\d+)$~', $wp->request, $parts) === 1) {
        $post = imported_at($parts[1]);
    }
    if ($post === null) {
        return $variables;
    }
    $from_path = wp_parse_args($wp->matched_query) + ['error' => true];
    $own = [$post->post_type === 'page' ? 'page_id' : 'p' => $post->ID];
    if (isset($parts[2])) {
        $own['paged'] = $parts[2];
    }
    return $own + array_diff_key($variables, $from_path);
}
