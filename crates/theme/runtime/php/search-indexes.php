<?php

// Serves the JSON files that the source's own search reads, with what WordPress publishes now.

declare(strict_types=1);

namespace Trimsail;

use WP_Post;

/** The query parameter that names an index by its path in the source. */
const SEARCH_INDEX = 'trimsail-search-index';

/** Bounds the time of a request on a site with many posts. */
const MAX_ADDED_RECORDS = 500;

add_action('wp_loaded', static function (): void {
    $path = (string) filter_input(INPUT_GET, SEARCH_INDEX);
    if (in_array($path, Site::get()->search_indexes, strict: true)) {
        nocache_headers();
        wp_send_json(current_search_index($path));
    }
});

function search_index_url(string $path): ?string
{
    $is_index = in_array($path, Site::get()->search_indexes, strict: true);
    return $is_index ? home_url('/?' . SEARCH_INDEX . '=' . rawurlencode($path)) : null;
}

/** @return array<string, ?string> The address of each index, by the one that it would have as a file of the theme. */
function search_index_urls(): array
{
    $urls = [];
    foreach (Site::get()->search_indexes as $path) {
        $urls[files_url() . encoded_path($path)] = search_index_url($path);
    }
    return $urls;
}

/** @return array<mixed>|object The source's file, with other records. `search_index.rs` describes what is stored. */
function current_search_index(string $path): array|object
{
    /** @var array{around: array<mixed>, member: ?string, is_map: bool, url_field: string, text_fields: list<string>, records: array<array{string, array<string, mixed>}>} $index */
    $index = theme_json('content/search/' . source_key($path) . '.json');
    $records = current_records($index['records'], $index['url_field'], $index['text_fields']);
    array_push($records, ...added_records($index['records'], $index['url_field'], $index['text_fields']));
    $records = $index['is_map'] ? (object) $records : array_values($records);
    return $index['member'] === null ? $records : [$index['member'] => $records] + $index['around'];
}

/**
 * @param array<array{string, array<string, mixed>}> $stored Each record with the key of its page, if it has one.
 * @param list<string> $text_fields
 * @return array<array<string, mixed>>
 */
function current_records(array $stored, string $url_field, array $text_fields): array
{
    $records = [];
    $listed = [];
    foreach ($stored as $name => [$key, $record]) {
        $post = public_post($key);
        if ($key === '') {
            $records[$name] = $record;
        } elseif ($post !== null && is_as_imported($post)) {
            $records[$name] = with_permalink($record, $url_field, $post);
        } elseif ($post !== null && !isset($listed[$key])) {
            // Where the source had a record for each section, one now stands for the whole page.
            $records[$name] = with_permalink(with_current_text($record, $text_fields, $post), $url_field, $post);
        }
        $listed[$key] = true;
    }
    return $records;
}

/**
 * Records for the posts that were written in WordPress. An index of translations, or of a manual, gets none.
 *
 * @param array<array{string, array<string, mixed>}> $stored
 * @param list<string> $text_fields
 * @return list<array<string, mixed>>
 */
function added_records(array $stored, string $url_field, array $text_fields): array
{
    $post_keys = array_column(
        array_filter(ImportList::get()->items, static fn(Item $item): bool => $item->type === 'post'),
        'type',
        'key',
    );
    /** @var list<array<string, mixed>> $of_posts */
    $of_posts = array_values(array_intersect_key(array_column($stored, 1, 0), $post_keys));
    if ($of_posts === [] || !is_rooted((string) $of_posts[0][$url_field])) {
        return [];
    }
    $blank = [$url_field => '/'] + blank_record($of_posts[0]);
    return array_map(static fn(WP_Post $post): array => with_permalink(
        with_current_text($blank, $text_fields, $post),
        $url_field,
        $post,
    ), posts_written_here());
}

function public_post(string $key): ?WP_Post
{
    $post = is_published(post_id($key)) ? get_post(post_id($key)) : null;
    return $post instanceof WP_Post && $post->post_password === '' ? $post : null;
}

function is_as_imported(WP_Post $post): bool
{
    return (
        base_of($post->ID) === $post->post_content
        && is_untouched($post->ID, 'post_title')
        && is_untouched($post->ID, 'post_excerpt')
    );
}

/** @return list<WP_Post> */
function posts_written_here(): array
{
    /** @var list<WP_Post> */
    return get_posts([
        'numberposts' => MAX_ADDED_RECORDS,
        'has_password' => false,
        'meta_query' => [['key' => KEY, 'compare' => 'NOT EXISTS']],
    ]);
}

/** A script puts something of its own before any other address. */
function is_rooted(string $url): bool
{
    return preg_match('~^(/|https?://)~', $url) === 1;
}

/**
 * @param array<string, mixed> $record
 * @return array<string, mixed>
 */
function with_permalink(array $record, string $url_field, WP_Post $post): array
{
    $url = (string) $record[$url_field];
    if (is_rooted($url)) {
        $record[$url_field] = without_own_host((string) get_permalink($post)) . (string) strstr($url, '#');
    }
    return $record;
}

/**
 * @param array<string, mixed> $record
 * @param list<string> $text_fields
 * @return array<string, mixed>
 */
function with_current_text(array $record, array $text_fields, WP_Post $post): array
{
    // Scripts put these into the page as HTML, and anyone who can write a post could make use of that.
    $as_text = static fn(string $html): string => strtr(plain_text(str_replace('<', ' <', $html)), [
        '<' => '‹',
        '>' => '›',
    ]);
    $values = array_fill_keys($text_fields, $as_text($post->post_content));
    $values += ['title' => $as_text($post->post_title), 'date' => (string) get_the_date('c', $post)];
    return array_replace($record, array_intersect_key($values, $record));
}

/**
 * @param array<string, mixed> $record
 * @return array<string, mixed> The same fields, each empty.
 */
function blank_record(array $record): array
{
    return array_map(static fn(mixed $value): array|string => is_array($value) ? [] : '', $record);
}
