<?php

// Prints the fields of a post in the source's markup.

declare(strict_types=1);

namespace Trimsail;

use WP_HTML_Tag_Processor;
use WP_Term;

const FIELD_BLOCKS = [
    'core/post-title',
    'core/post-date',
    'core/post-excerpt',
    'core/post-author-name',
    'core/post-time-to-read',
    'core/query-title',
];

/** The words that a reader gets through in a minute, as Hugo and most blogs reckon. */
const READING_SPEED = 200;

/**
 * Keeps the classes and styles that WordPress gave the block, and puts the bare value in the source's element.
 *
 * @param array{blockName: ?string, attrs: array<string, mixed>, ...} $block
 */
function render_field(string $html, string $tag, array $block): string
{
    $value = match ($block['blockName']) {
        // WordPress would curl the quotes of the source's title.
        'core/post-title' => key_of((int) get_the_ID()) === ''
            ? get_the_title()
            : field_value((int) get_the_ID(), 'post_title'),
        'core/post-date' => esc_html((string) get_the_date((string) ($block['attrs']['format'] ?? ''))),
        'core/post-excerpt' => has_excerpt()
            ? get_the_excerpt()
            : wp_trim_words(get_the_excerpt(), (int) ($block['attrs']['excerptLength'] ?? 55)),
        'core/post-author-name' => esc_html(get_the_author()),
        'core/post-time-to-read' => (string) minutes_to_read((int) get_the_ID()),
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

/** @param array{blockName: ?string, attrs: array<string, mixed>, ...} $block */
function render_featured_image(string $html, array $block): string
{
    /** @var mixed $url */
    $url = has_post_thumbnail() ? get_the_post_thumbnail_url(null, '1536x1536') : source_note($block, 'standIn');
    if (!is_string($url)) {
        return $html;
    }
    $set = source_attributes($block);
    // The design was made for another picture's shape and size.
    $style = 'object-fit:cover' . (isset($set['class']) ? '' : ';max-width:100%');
    $alt = (string) get_post_meta((int) get_post_thumbnail_id(), '_wp_attachment_image_alt', true);
    $image = sprintf('<img src="%s" alt="%s" style="%s">', esc_url($url), esc_attr($alt), $style);
    return with_white_space($html === '' ? $image : without_figure(retag($html, 'figure', $image), $block), $block);
}

/**
 * The source's element once for each term.
 *
 * @param array{blockName: ?string, attrs: array<string, mixed>, ...} $block
 */
function render_terms(string $html, string $tag, array $block): string
{
    $tag = text_tag($tag, $block);
    $item = static function (WP_Term $term) use ($tag, $block): string {
        $url = get_term_link($term);
        $link =
            '<a href="'
            . esc_url(is_string($url) ? without_own_host($url) : '')
            . '">'
            . esc_html($term->name)
            . '</a>';
        $element = match ($tag) {
            'a' => $link,
            'li' => "<li>{$link}</li>",
            default => "<{$tag}>" . esc_html($term->name) . "</{$tag}>",
        };
        return add_source_attributes($element, null, $block);
    };
    $terms = shown_terms((int) get_the_ID(), (string) ($block['attrs']['term'] ?? ''));
    $items = implode(wp_kses_post((string) ($block['attrs']['separator'] ?? ', ')), array_map($item, $terms));
    return with_white_space(is_plain($block) ? $items : retag($html, 'div', $items), $block);
}

function minutes_to_read(int $id): int
{
    $words = split_words(wp_strip_all_tags(field_value($id, 'post_content')));
    return max(1, (int) round(count($words) / READING_SPEED));
}
