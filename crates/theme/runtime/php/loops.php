<?php

// Prints query loops and the fields of a post in the source's markup.

declare(strict_types=1);

namespace Trimsail;

use WP_Block;
use WP_HTML_Tag_Processor;
use WP_Query;
use WP_REST_Request;

const FIELD_BLOCKS = [
    'core/post-title',
    'core/post-date',
    'core/post-excerpt',
    'core/post-featured-image',
    'core/query-title',
];

/** Finds the posts that were not imported. A loop shows those above cards that have stayed as the source had them. */
const WRITTEN_IN_WORDPRESS = ['meta_query' => [['key' => KEY, 'compare' => 'NOT EXISTS']]];

add_filter(
    'query_loop_block_query_vars',
    static fn(array $variables, WP_Block $block): array => _wp_array_get(
        $block->context,
        ['query', 'writtenInWordPress'],
    ) === true
            ? $variables + WRITTEN_IN_WORDPRESS
            : $variables,
    10,
    2,
);

// The editor's preview of a loop.
add_filter(
    'rest_post_query',
    static fn(array $variables, WP_REST_Request $request): array => $request->has_param('writtenInWordPress')
        ? $variables + WRITTEN_IN_WORDPRESS
        : $variables,
    10,
    2,
);

// An excerpt is made of the text in these too.
add_filter('excerpt_allowed_wrapper_blocks', static fn(array $names): array => [...$names, 'trimsail/element']);

/**
 * The Post Template's blocks for each post, without a list around them.
 *
 * @param array{attrs: array<string, mixed>, innerBlocks: list<array<mixed>>, ...} $block
 */
function render_cards(array $block, ?WP_Block $parent): ?string
{
    global $wp_query;
    /** @var WP_Query $wp_query */
    if (source_note($block, 'tag') === null || $parent === null || $parent->name !== 'core/query') {
        return null;
    }
    /** @var array<string, mixed> $context The Query block hands its attributes down under their own names. */
    $context = $parent->parsed_block['attrs'];
    if (_wp_array_get($context, ['query', 'inherit']) === true) {
        $query = clone $wp_query;
        $query->rewind_posts();
    } else {
        $page = (int) filter_input(
            INPUT_GET,
            'query-' . (int) ($context['queryId'] ?? 0) . '-page',
            FILTER_VALIDATE_INT,
        );
        $query = new WP_Query(build_query_vars_from_query_block(new WP_Block($block, $context), max(1, $page)));
    }
    $html = '';
    while ($query->have_posts()) {
        $query->the_post();
        $card = implode('', array_map(render_block(...), $block['innerBlocks']));
        $html .= str_replace('href="#post-link"', 'href="' . esc_url(post_link()) . '"', $card);
    }
    wp_reset_postdata();
    return $html;
}

function post_link(): string
{
    return without_own_host((string) get_permalink());
}

/**
 * Keeps the classes and styles that WordPress gave the block, and puts the bare value in the source's element.
 *
 * @param array{blockName: ?string, attrs: array<string, mixed>, ...} $block
 */
function render_field(string $html, string $tag, array $block): string
{
    if ($block['blockName'] === 'core/post-featured-image') {
        $image = '<img src="' . esc_url((string) get_the_post_thumbnail_url(null, 'full')) . '" alt="">';
        return with_white_space(unframe(retag($html, 'figure', $image), $block), $block);
    }
    $value = match ($block['blockName']) {
        // WordPress would curl the quotes of the source's title.
        'core/post-title' => key_of((int) get_the_ID()) === ''
            ? get_the_title()
            : field_value((int) get_the_ID(), 'post_title'),
        'core/post-date' => esc_html((string) get_the_date((string) ($block['attrs']['format'] ?? ''))),
        'core/post-excerpt' => has_excerpt()
            ? get_the_excerpt()
            : wp_trim_words(get_the_excerpt(), (int) ($block['attrs']['excerptLength'] ?? 55)),
        default => null,
    };
    if ($value !== null && ($block['attrs']['isLink'] ?? false) === true && $tag !== 'a') {
        $value = '<a href="' . esc_url(post_link()) . "\">{$value}</a>";
    }
    $tags = new WP_HTML_Tag_Processor(retag($html, text_tag($tag, $block), $value));
    if ($tag === 'a' && $tags->next_tag()) {
        $tags->set_attribute('href', post_link());
    } elseif ($tag === 'time' && $tags->next_tag()) {
        $tags->set_attribute('datetime', (string) get_the_date('Y-m-d'));
    }
    return with_white_space($tags->get_updated_html(), $block);
}
