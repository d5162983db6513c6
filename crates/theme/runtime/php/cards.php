<?php

// The cards that are ordinary blocks: those of related posts, and the samples that a template's listing came with.

declare(strict_types=1);

namespace Trimsail;

use WP_HTML_Tag_Processor;

/**
 * The value of one of the converter's `data-trimsail-*` attributes on the block's own element.
 *
 * @param array{attrs: array<string, mixed>, innerHTML?: string, ...} $block
 */
function block_mark(array $block, string $name): string
{
    $html = $block['innerHTML'] ?? '';
    $tags = new WP_HTML_Tag_Processor($html);
    if (str_contains($html, "data-trimsail-{$name}=") && $tags->next_tag()) {
        return attribute_value($tags, "data-trimsail-{$name}");
    }
    return source_attributes($block)["data-trimsail-{$name}"] ?? '';
}

/**
 * Tells whether the block is printed. A card goes when its post does, and one below a loop also uses up a place there.
 *
 * @param array{attrs: array<string, mixed>, innerHTML?: string, ...} $block
 */
function admit_card(array $block): bool
{
    $key = block_mark($block, 'card');
    $has_post = $key === '' || is_published(post_id($key));
    $loop = Loop::$last;
    $kind = block_mark($block, 'rest');
    if ($loop === null || $kind === '') {
        return $has_post;
    }
    if ($kind === 'card') {
        $loop->shows_gap = $has_post && $loop->room > 0;
        $loop->room -= (int) $loop->shows_gap;
    }
    return $loop->shows_gap;
}

/** @param array{attrs: array<string, mixed>, innerHTML?: string, ...} $block */
function with_current_title(string $html, array $block): string
{
    $key = block_mark($block, 'card');
    if ($key === '') {
        return $html;
    }
    $id = post_id($key);
    $old = stored_base($id)['title'] ?? '';
    if ($old === '' || is_untouched($id, 'post_title')) {
        return $html;
    }
    $title = esc_html(plain_text(field_value($id, 'post_title')));
    return (string) preg_replace_callback(
        '/(?<=>)\s*' . preg_quote($old, '/') . '\s*(?=<)/',
        static fn(): string => $title,
        $html,
    );
}
