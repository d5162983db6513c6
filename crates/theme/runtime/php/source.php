<?php

// Gives a core block the tag and the attributes of the element that it came from.
//
// They are in the block's `metadata.source`, which anyone who can write a post can set. So only harmless ones count.

declare(strict_types=1);

namespace Trimsail;

use WP_HTML_Tag_Processor;

const TEXT_TAGS = [
    'p',
    'div',
    'span',
    'li',
    'dt',
    'dd',
    'address',
    'blockquote',
    'figcaption',
    'label',
    'legend',
    'time',
    'small',
    'strong',
    'b',
    'em',
    'i',
    'cite',
    'code',
    'data',
    'del',
    's',
    'header',
    'footer',
    'h1',
    'h2',
    'h3',
    'h4',
    'h5',
    'h6',
    'a',
];

const HARMLESS =
    '/^(class|id|style|role|title|lang|dir|hidden|tabindex|item(scope|prop|type)|datetime|for|width|height|loading|decoding'
    . '|fetchpriority|reversed|start|type|align|border|cellspacing|cellpadding|(data|aria)-[\w-]*)$/D';

/** @param array{attrs: array<string, mixed>, ...} $block */
function source_note(array $block, string $name): mixed
{
    return _wp_array_get($block['attrs'], ['metadata', 'source', $name]);
}

/**
 * @param array{attrs: array<string, mixed>, ...} $block
 * @return array<string>
 */
function source_attributes(array $block): array
{
    /** @var mixed $attributes */
    $attributes = source_note($block, 'attributes');
    return is_array($attributes) ? array_filter($attributes, is_string(...)) : [];
}

/** @param array{blockName: ?string, attrs: array<string, mixed>, ...} $block */
function as_source(string $html, array $block): string
{
    /** @var mixed $tag */
    $tag = source_note($block, 'tag');
    if ($block['blockName'] === 'core/post-terms' && is_string($tag) && $html !== '') {
        return render_terms($html, $tag, $block);
    }
    $html = match (true) {
        $block['blockName'] === 'core/post-featured-image' && $tag === 'img' => render_featured_image($html, $block),
        !is_string($tag) || trim($html) === '' => $html,
        $block['blockName'] === 'core/image' => without_figure(fit_replacement($html, $block), $block),
        $block['blockName'] === 'core/table' => without_figure(order_sections($html, $block), $block),
        $block['blockName'] === 'core/query' => is_plain($block) ? retag($html, '') : $html,
        $block['blockName'] === 'core/paragraph' => retag($html, text_tag($tag, $block)),
        in_array($block['blockName'], FIELD_BLOCKS, strict: true) => render_field($html, $tag, $block),
        default => $html,
    };
    return $tag === ''
        ? $html
        : add_source_attributes($html, in_array($tag, ['img', 'table'], strict: true) ? $tag : null, $block);
}

/**
 * Text that had no element gets one once the owner styles it.
 *
 * @param array{blockName: ?string, attrs: array<string, mixed>, ...} $block
 */
function text_tag(string $tag, array $block): string
{
    $is_bare =
        $tag === '' && is_plain($block) && !isset($block['attrs']['className']) && !isset($block['attrs']['anchor']);
    return $is_bare || in_array($tag, TEXT_TAGS, strict: true) ? $tag : 'span';
}

/** Gives the outermost element another tag, or none, and perhaps other content. */
function retag(string $html, string $tag, ?string $content = null): string
{
    $start = [];
    $end = strrpos($html, '</');
    if ($end === false || preg_match('/^(.*?)<[a-z][a-z\d]*((?:"[^"]*+"|[^">])*+)>/s', $html, $start) !== 1) {
        return $html;
    }
    $content ??= substr($html, strlen($start[0]), $end - strlen($start[0]));
    $element = $tag === '' ? $content : "<{$tag}{$start[2]}>{$content}</{$tag}>";
    return $start[1] . $element . substr($html, (int) strpos($html, '>', $end) + 1);
}

/**
 * Adds the source's attributes to the first element named `$tag`. What the owner has set comes last, and wins.
 *
 * @param array{attrs: array<string, mixed>, ...} $block
 */
function add_source_attributes(string $html, ?string $tag, array $block): string
{
    $attributes = source_attributes($block);
    $tags = new WP_HTML_Tag_Processor($html);
    if ($attributes === [] || !$tags->next_tag(['tag_name' => $tag])) {
        return $html;
    }
    foreach ($attributes as $name => $value) {
        $own = $tags->get_attribute((string) $name);
        $joint = ['class' => ' ', 'style' => ';'][$name] ?? null;
        if (preg_match(HARMLESS, (string) $name) === 1 && ($own === null || $joint !== null)) {
            $tags->set_attribute((string) $name, is_string($own) ? "{$value}{$joint}{$own}" : $value);
        }
    }
    return $tags->get_updated_html();
}

/**
 * Drops the `<figure>` around a picture or a table, unless the owner has given it a caption or a style.
 *
 * @param array{attrs: array<string, mixed>, ...} $block
 */
function without_figure(string $html, array $block): string
{
    $figure = new WP_HTML_Tag_Processor($html);
    $has_style =
        $figure->next_tag() && ($figure->get_attribute('style') !== null || $figure->get_attribute('id') !== null);
    $is_needed = array_intersect(array_keys($block['attrs']), ['align', 'className', 'lightbox', 'fontSize']) !== [];
    return $has_style || $is_needed || str_contains($html, '<figcaption') ? $html : retag($html, '');
}

/** @param array{attrs: array<string, mixed>, ...} $block */
function order_sections(string $html, array $block): string
{
    return source_note($block, 'footFirst') === true
        ? preg_replace('~(<tbody>.*</tbody>)(<tfoot>.*</tfoot>)~s', '$2$1', $html) ?? $html
        : $html;
}

/**
 * Shows a picture that the owner chose at the width of the one that it replaced.
 *
 * @param array{attrs: array<string, mixed>, ...} $block
 */
function fit_replacement(string $html, array $block): string
{
    $id = (int) ($block['attrs']['id'] ?? 0);
    $image = new WP_HTML_Tag_Processor($html);
    if (!$image->next_tag(['tag_name' => 'img'])) {
        return $html;
    }
    $image->remove_class("wp-image-{$id}");
    $original = (int) source_note($block, 'picture');
    $new = wp_get_attachment_image_src($id, (string) ($block['attrs']['sizeSlug'] ?? 'full'));
    if ($id === $original || $new === false || $new[1] <= 0) {
        return $image->get_updated_html();
    }
    $set = source_attributes($block);
    $old = wp_get_attachment_image_src($original, 'full');
    if (isset($set['width'], $set['height'])) {
        $image->set_attribute('height', (string) round(((int) $set['width'] * $new[2]) / $new[1]));
    } elseif (!isset($set['width']) && $original !== 0 && $old !== false) {
        // Unlike a `width` attribute, this cannot distort a picture whose height is set in CSS.
        $image->set_attribute('srcset', "{$new[0]} {$new[1]}w");
        $image->set_attribute('sizes', "{$old[1]}px");
    }
    return $image->get_updated_html();
}

/** The editor needs these around an icon amid text. */
function without_icon_marks(string $html): string
{
    return str_replace(['<trimsail-icon>', '</trimsail-icon>'], '', $html);
}
