<?php

// Registers the theme's blocks, and makes every block print the source's DOM and nothing more.

declare(strict_types=1);

namespace Trimsail;

use WP_HTML_Tag_Processor;

/** The core blocks that the converter writes, each with those of its own attributes that need no CSS. */
const PLAIN_BLOCKS = [
    'paragraph' => [],
    'heading' => [],
    'list' => [],
    'list-item' => [],
    'group' => [],
    'quote' => [],
    'separator' => [],
    'image' => [],
    'table' => ['hasFixedLayout'],
    'html' => [],
    'template-part' => ['slug', 'theme', 'area'],
    'query' => ['query', 'queryId'],
    'query-title' => ['type'],
    'post-template' => [],
    'post-title' => [],
    'post-date' => ['format'],
    'post-excerpt' => ['excerptLength'],
    'post-featured-image' => [],
    'post-author-name' => [],
    'post-terms' => ['term', 'separator'],
    'post-time-to-read' => ['displayAsRange'],
    'post-content' => [],
];

/** The attributes of any of them that need none of WordPress's CSS. */
const PLAIN_ATTRIBUTES = ['className', 'anchor', 'metadata', 'tagName', 'level', 'ordered', 'lock'];

add_action('init', static function (): void {
    foreach (['element', 'text', 'image'] as $name) {
        register_block_type("trimsail/{$name}", ['api_version' => '3']);
    }
});

add_filter('render_block_data', restore_white_space(...));

/**
 * The editor saves a line break on each side of a block. Where the source had something else, print that.
 *
 * @param array{attrs: array{metadata?: array{spaceBefore?: mixed, spaceAfter?: mixed}}, innerContent?: list<?string>, ...} $block
 * @return array<mixed>
 */
function restore_white_space(array $block): array
{
    $block = with_default_keys($block);
    $chunks = $block['innerContent'];
    $last = count($chunks) - 1;
    for ($index = 1; $index < $last; $index++) {
        if ($chunks[$index] === "\n\n") {
            $chunks[$index] = '';
        }
    }
    $before = white_space($block['attrs']['metadata']['spaceBefore'] ?? null);
    if ($before !== null && isset($chunks[0])) {
        $chunks[0] = $before . ltrim($chunks[0]);
    }
    $after = white_space($block['attrs']['metadata']['spaceAfter'] ?? null);
    if ($after !== null && isset($chunks[$last])) {
        $chunks[$last] = rtrim($chunks[$last]) . $after;
    }
    return ['innerContent' => $chunks] + $block;
}

/**
 * Puts the source's white space around a block that saves no HTML.
 *
 * @param array{attrs: array<string, mixed>, ...} $block
 */
function with_white_space(string $html, array $block): string
{
    /** @var array{spaceBefore?: mixed, spaceAfter?: mixed} $notes */
    $notes = $block['attrs']['metadata'] ?? [];
    return (
        (white_space($notes['spaceBefore'] ?? null) ?? "\n")
        . $html
        . (white_space($notes['spaceAfter'] ?? null) ?? "\n")
    );
}

/** A block's attributes are not filtered on saving, so nothing else may be printed from them. */
function white_space(mixed $value): ?string
{
    return is_string($value) && trim($value, " \t\n\r\f") === '' ? $value : null;
}

/**
 * The blocks on this page that rely on WordPress's CSS, because the owner added or styled them.
 *
 * @return list<string>
 */
function styled_blocks(string ...$more): array
{
    /** @var list<string> $names */
    static $names = [];
    return $names = array_values(array_unique([...$names, ...$more]));
}

/**
 * A plugin may render a block that it has put together by hand.
 *
 * @param array<mixed> $block
 * @return array{blockName: ?string, attrs: array<string, mixed>, innerBlocks: list<array<mixed>>, innerContent: list<?string>}
 */
function with_default_keys(array $block): array
{
    /** @var array{blockName: ?string, attrs: array<string, mixed>, innerBlocks: list<array<mixed>>, innerContent: list<?string>} */
    return (
        array_filter($block, static fn(mixed $value): bool => $value !== null)
        + ['blockName' => null, 'attrs' => [], 'innerBlocks' => [], 'innerContent' => []]
    );
}

/** From here on, blocks print as the source had them. */
function render_blocks_as_source(): void
{
    add_filter('render_block', finish_block(...), 10, 2);
    add_filter('render_block_core/post-content', without_wrapper(...), 10, 2);
    add_filter('pre_render_block', render_in_place(...), 10, 3);
    foreach (array_diff(array_keys(PLAIN_BLOCKS), ['html', 'post-content']) as $name) {
        add_filter("render_block_core/{$name}", without_wordpress_classes(...), 20, 2);
        add_filter("render_block_core/{$name}", as_source(...), 21, 2);
    }
}

/**
 * WordPress wraps these blocks in elements of its own, and rewords a part's text.
 *
 * @param array{blockName?: ?string, attrs?: array<string, mixed>, innerBlocks: list<array<mixed>>, ...} $block
 */
function render_in_place(?string $html, array $block, ?\WP_Block $parent): ?string
{
    $block = with_default_keys($block);
    if ($html !== null) {
        return $html;
    }
    if (!admit_card($block)) {
        return '';
    }
    $own = match ($block['blockName']) {
        'core/template-part' => is_plain($block) ? render_part($block) : null,
        'core/navigation' => render_menu($block),
        'core/post-template' => is_plain($block) ? render_cards($block, $parent) : null,
        default => block_mark($block, 'pager') === '' ? null : render_pager(block_mark($block, 'pager')),
    };
    return $own === null ? null : with_white_space($own, $block);
}

/** @param array{blockName: ?string, attrs: array<string, mixed>, ...} $block */
function is_plain(array $block): bool
{
    $own = PLAIN_BLOCKS[strip_core_block_namespace((string) $block['blockName'])] ?? null;
    // An imported picture is in the Media Library, and gets these when it is replaced.
    $picture = source_note($block, 'tag') === 'img' ? ['id', 'sizeSlug', 'linkDestination'] : [];
    return (
        $own !== null
        && array_diff(array_keys($block['attrs']), PLAIN_ATTRIBUTES, $own, $picture) === []
        && !str_contains((string) ($block['attrs']['className'] ?? ''), 'is-style-')
        // The owner's own tables and loops have the same attributes, and need the CSS.
        && (
            source_note($block, 'tag') !== null
            || preg_match('~/(table|query|post-(?!content))~', (string) $block['blockName']) !== 1
        )
    );
}

/**
 * Shortcodes, embeds and responsive images apply to their own blocks, and never to the source's text.
 *
 * @param array{blockName: ?string, attrs: array<string, mixed>, ...} $block
 */
function finish_block(?string $html, array $block): string
{
    global $wp_embed;
    /** @var \WP_Embed $wp_embed */
    $block = with_default_keys($block);
    $html = with_current_title($html ?? '', $block);
    $name = $block['blockName'];
    if ($name === null) {
        return $html === "\n\n" ? '' : do_shortcode($html);
    }
    if ($name !== 'core/shortcode') {
        $html = as_own($html, $block);
    }
    if (trim($html) === '' || str_starts_with($name, 'trimsail/') || is_plain($block)) {
        return $html;
    }
    styled_blocks(strip_core_block_namespace($name));
    return match ($name) {
        'core/shortcode' => as_own(do_shortcode(shortcode_unautop($html)), $block),
        'core/embed' => $wp_embed->autoembed($html),
        'core/image' => source_note($block, 'tag') === 'img' ? $html : wp_filter_content_tags($html, 'the_content'),
        default => $html,
    };
}

/**
 * The wrapper would come between `<body>` and its children.
 *
 * @param array{blockName: ?string, attrs: array<string, mixed>, ...} $block
 */
function without_wrapper(string $html, array $block): string
{
    if (!is_plain($block)) {
        return $html;
    }
    $start = (int) strpos($html, '>') + 1;
    $content = substr($html, $start, (int) strrpos($html, '</') - $start);
    // WordPress escapes this even in a script.
    return str_replace(']]&gt;', ']]>', $content);
}

/**
 * They bring WordPress's CSS, and defeat selectors such as `ul:not([class])`.
 *
 * @param array{blockName: ?string, attrs: array<string, mixed>, ...} $block
 */
function without_wordpress_classes(string $html, array $block): string
{
    $tags = new WP_HTML_Tag_Processor($html);
    if (!is_plain($block) || !$tags->next_tag()) {
        return $html;
    }
    $own = 'wp-block-' . strip_core_block_namespace($block['blockName']);
    foreach ([$own, 'has-alpha-channel-opacity', 'is-layout-flow', "{$own}-is-layout-flow"] as $class) {
        $tags->remove_class($class);
    }
    if ($block['blockName'] === 'core/image' && $tags->next_tag(['tag_name' => 'figcaption'])) {
        $tags->remove_class('wp-element-caption');
    }
    return $tags->get_updated_html();
}
