<?php

// Prints query loops in the source's markup.

declare(strict_types=1);

namespace Trimsail;

use WP_Block;
use WP_HTML_Tag_Processor;
use WP_Query;

// A loop of version 2 stands above cards that are copies, and stays in an edited page until its conflict is settled.
add_filter(
    'query_loop_block_query_vars',
    static function (array $variables, WP_Block $block): array {
        if (_wp_array_get($block->context, ['query', 'writtenInWordPress']) === true) {
            $variables += ['meta_query' => [['key' => KEY, 'compare' => 'NOT EXISTS']]];
        }
        return $variables;
    },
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
    if (source_note($block, 'tag') === null || $parent === null || $parent->name !== 'core/query') {
        return null;
    }
    /** @var array<string, mixed> $context The Query block hands its attributes down under their own names. */
    $context = $parent->parsed_block['attrs'];
    $name = (string) source_note($block, 'listing');
    $listing = listing($name);
    $query = loop_query($block, $context, isset($listing['pager']));
    $design = Tree::of_blocks($block['innerBlocks']);
    $base = Tree::parse(fill_placeholders((string) ($listing['card'] ?? '')));
    $html = '';
    while ($query->have_posts()) {
        $query->the_post();
        $id = (int) get_the_ID();
        Loop::$newest_years[$name] = max(Loop::$newest_years[$name] ?? 0, (int) get_post_time('Y'));
        /** @var null|array{exact: string, live: string} $look */
        $look = own_looks($id, 'cards')[$name] ?? null;
        $card = parse_blocks(Tree::markup(without_fields(
            with_own_look($id, $design, $base, $look),
            empty_fields($id),
        )));
        $html .= for_this_post(implode('', array_map(render_block(...), $card)));
    }
    wp_reset_postdata();
    return $html;
}

/**
 * @param array{attrs: array<string, mixed>, ...} $block
 * @param array<string, mixed> $context
 * @param bool $has_pager Whether the source's links lead to its pages, and not WordPress's.
 */
function loop_query(array $block, array $context, bool $has_pager): WP_Query
{
    global $wp_query;
    /** @var WP_Query $wp_query */
    if (_wp_array_get($context, ['query', 'inherit']) === true) {
        $query = clone $wp_query;
        $query->rewind_posts();
        return $query;
    }
    $asked = (int) filter_input(INPUT_GET, 'query-' . (int) ($context['queryId'] ?? 0) . '-page', FILTER_VALIDATE_INT);
    $page = max(1, $asked, $has_pager ? max((int) get_query_var('paged'), (int) get_query_var('page')) : 1);
    $query = new WP_Query(build_query_vars_from_query_block(new WP_Block($block, $context), $page));
    $pages = max(1, $query->max_num_pages);
    $room = match (true) {
        source_note($block, 'isTeaser') === true => (int) $query->get('posts_per_page') - $query->post_count,
        $page === $pages => PHP_INT_MAX,
        default => 0,
    };
    Loop::$last = new Loop($page, $pages, $room);
    return $query;
}

/** Makes the heading "2024" read "2024–2025" once the loop below it has a post of that year. */
function with_current_years(string $html): string
{
    if (!str_contains($html, 'data-trimsail-year')) {
        return $html;
    }
    $tokens = new WP_HTML_Tag_Processor($html);
    $newest = 0;
    while ($tokens->next_token()) {
        $listing = attribute_value($tokens, 'data-trimsail-year');
        $text = $tokens->get_token_type() === '#text' ? trim($tokens->get_modifiable_text()) : '';
        if ($listing !== '') {
            $newest = Loop::$newest_years[$listing] ?? 0;
        } elseif ($text !== '') {
            if (ctype_digit($text) && (int) $text < $newest) {
                $tokens->set_modifiable_text("{$text}–{$newest}");
            }
            $newest = 0;
        }
    }
    return $tokens->get_updated_html();
}

function post_link(): string
{
    return without_own_host((string) get_permalink());
}
