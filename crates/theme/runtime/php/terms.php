<?php

// The categories, tags and authors of imported posts.

declare(strict_types=1);

namespace Trimsail;

use WP_Term;

const TAXONOMIES = ['category', 'post_tag'];

/** Term meta: the key of the imported page that lists the term's posts. */
const TERM_PAGE = '_trimsail_page';

add_filter(
    'term_link',
    static function (string $url, WP_Term $term): string {
        $page = post_id((string) get_term_meta($term->term_id, TERM_PAGE, true));
        return is_published($page) ? (string) get_permalink($page) : $url;
    },
    10,
    2,
);

/** The term that was imported under `$key`, or 0. */
function term_id(string $key, string $taxonomy = ''): int
{
    $query = ['taxonomy' => $taxonomy === '' ? TAXONOMIES : $taxonomy, 'hide_empty' => false, 'fields' => 'ids'];
    $found = get_terms($query + ['meta_query' => [['key' => KEY, 'value' => $key]]]);
    return is_array($found) && is_int($found[0] ?? null) ? $found[0] : 0;
}

/** @param array{key: string, taxonomy: string, name: string, page: string} $term */
function import_term(array $term): void
{
    $id = term_id($term['key']);
    if ($id === 0 && !in_array($term['key'], deleted_keys(), strict: true)) {
        $name = wp_slash(htmlspecialchars($term['name'], ENT_NOQUOTES));
        $found = term_exists($name, $term['taxonomy']) ?? wp_insert_term($name, $term['taxonomy']);
        $id = is_array($found) ? (int) $found['term_id'] : 0;
        add_term_meta($id, KEY, $term['key']);
    }
    update_term_meta($id, TERM_PAGE, $term['page']);
}

add_action('pre_delete_term', static function (int $id): void {
    /** @var list<string> $keys */
    $keys = get_term_meta($id, KEY);
    update_option(DELETED, [...deleted_keys(), ...$keys], false);
});

/** @return list<WP_Term> The post's terms, but for the category that stands for none. */
function shown_terms(int $id, string $taxonomy): array
{
    $terms = get_the_terms($id, $taxonomy);
    $is_real = static fn(WP_Term $term): bool => $term->term_id !== 1 || $term->slug !== 'uncategorized';
    return is_array($terms) ? array_values(array_filter($terms, $is_real)) : [];
}

/** The user of this name. A new one has no address and no known password, so nobody can log in as it. */
function author_id(string $name): int
{
    $login = 'author-' . substr(md5($name), 0, 8);
    $known = username_exists($login);
    if ($known !== false) {
        return $known;
    }
    $named = get_users(['search' => $name, 'search_columns' => ['display_name'], 'number' => 1, 'fields' => 'ID']);
    if ($named !== []) {
        return (int) $named[0];
    }
    $user = [
        'user_login' => $login,
        'user_nicename' => substr(sanitize_title($name), 0, 40),
        'display_name' => $name,
        'nickname' => $name,
    ];
    $id = wp_insert_user(wp_slash($user + ['user_pass' => wp_generate_password(64), 'role' => 'contributor']));
    return is_int($id) ? $id : first_administrator();
}
