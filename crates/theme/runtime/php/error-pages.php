<?php

// Shows the source's 404 page, or its translation, for an address that does not exist, and lists them nowhere.

declare(strict_types=1);

namespace Trimsail;

use WP_Query;

add_action('template_redirect', show_source_404(...), 20);
add_action('pre_get_posts', keep_404_out_of_search(...));
add_filter('wp_sitemaps_posts_query_args', static function (array $query): array {
    /** @var list<int> $others */
    $others = $query['post__not_in'] ?? [];
    return ['post__not_in' => [...$others, ...error_page_ids()]] + $query;
});

/** @return list<int> */
function error_page_ids(): array
{
    return array_values(array_filter(array_map(published_page(...), Site::get()->error_pages)));
}

function answer_404(): void
{
    global $wp_query;
    /** @var WP_Query $wp_query */
    $wp_query->set_404();
    remove_action('template_redirect', 'redirect_canonical');
}

/** The page in the language of the folder that was asked for, or else the site's own, or 0. */
function error_page_for_request(): int
{
    $path = path_below(home_url('/'), requested_address()[0]) ?? '';
    $translation = explode('/', $path)[0] . '/404.html';
    $id = in_array($translation, Site::get()->error_pages, strict: true) ? published_page($translation) : 0;
    return $id === 0 ? published_page('404.html') : $id;
}

/** The status is 404, at the page's own address too. */
function show_source_404(): void
{
    if (is_404() || is_page() && in_array(get_queried_object_id(), error_page_ids(), strict: true)) {
        status_header(404);
    }
    $id = is_404() ? error_page_for_request() : 0;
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
        $query->set('post__not_in', [...$others, ...error_page_ids()]);
    }
}
