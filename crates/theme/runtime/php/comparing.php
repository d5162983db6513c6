<?php

// Tells how alike two pieces of content are, whatever the editor has done to their spelling.

declare(strict_types=1);

namespace Trimsail;

use WP_Block_Type_Registry;
use WP_HTML_Tag_Processor;

/**
 * A block's own HTML in three pieces that can be merged apart, and the blocks between the last two.
 *
 * @param list<?string> $chunks
 * @param array<mixed> $inner
 * @return array{array{string, string, string}, array<mixed>}
 */
function split_block(array $chunks, array $inner): array
{
    $places = array_keys(array_filter($chunks, is_null(...)));
    $first = $places[0] ?? count($chunks);
    $last = max([-1, ...$places]);
    $open = implode('', array_slice($chunks, 0, $first));
    $close = $places === [] ? '' : implode('', array_slice($chunks, $last + 1));
    if (trim(implode('', array_slice($chunks, $first, max(0, $last - $first)))) !== '') {
        // With HTML between its inner blocks, it can only be taken whole.
        foreach (array_slice($chunks, $first, $last - $first + 1) as $chunk) {
            $open .= $chunk ?? Tree::markup(Tree::of_blocks(array_splice($inner, 0, 1)));
        }
        return [['', $open, $close], []];
    }
    $start = [];
    $length = preg_match('/^\s*<[a-z](?:"[^"]*+"|[^">])*+>/', $open, $start) === 1 ? strlen($start[0]) : 0;
    $end = $places === [] ? strrpos($open, '</', $length) : false;
    $end = $end === false ? strlen($open) : $end;
    return [[substr($open, 0, $length), substr($open, $length, $end - $length), substr($open, $end) . $close], $inner];
}

/**
 * The editor leaves out what has its default, and notes the theme on each template part.
 *
 * @param array<mixed> $settings
 * @return array<mixed>
 */
function without_defaults(?string $name, array $settings): array
{
    /** @var array<string, array{default?: mixed}> $known */
    $known = WP_Block_Type_Registry::get_instance()->get_registered((string) $name)->attributes ?? [];
    $is_set = static fn(mixed $value, int|string $setting): bool => (
        $value !== ($known[(string) $setting]['default'] ?? null)
        && [$name, $setting] !== ['core/template-part', 'theme']
    );
    return array_filter($settings, $is_set, ARRAY_FILTER_USE_BOTH);
}

function canonical_value(mixed $value): mixed
{
    if (!is_array($value)) {
        return $value;
    }
    ksort($value);
    return array_map(canonical_value(...), $value);
}

/** The same for HTML that differs only in escaping, the order of attributes and classes, or white space outside `<pre>`. */
function canonical_html(string $html): string
{
    $canonical = '';
    $is_preformatted = false;
    $tokens = new WP_HTML_Tag_Processor($html);
    while ($tokens->next_token()) {
        $attributes = [];
        foreach ($tokens->get_attribute_names_with_prefix('') ?? [] as $name) {
            $value = attribute_value($tokens, $name);
            $attributes[$name] = $name === 'class'
                ? canonical_value(array_fill_keys(split_words($value), true))
                : $value;
        }
        ksort($attributes);
        $tag = $tokens->get_tag() === null
            ? ''
            : serialize([$tokens->get_tag(), $tokens->is_tag_closer(), $attributes]);
        if ($tokens->get_tag() === 'PRE') {
            $is_preformatted = !$tokens->is_tag_closer();
        }
        $text = $tokens->get_modifiable_text();
        $canonical .= $tag . ($is_preformatted ? rawurlencode($text) : $text);
    }
    return trim((string) preg_replace('/[ \t\r\n]+/', ' ', $canonical));
}

/** @return array<true> The words that a reader sees in the markup of some blocks, the labels of a menu included. */
function words_in(string $markup): array
{
    $text = wp_strip_all_tags(str_replace(
        '<',
        ' <',
        (string) preg_replace('/<!--[^>]*?"label":"([^"]*)".*?-->/', ' $1 ', $markup),
    ));
    return array_fill_keys(split_words($text), true);
}

/** @return list<string> */
function split_words(string $text): array
{
    $words = preg_split('/\s+/', $text, flags: PREG_SPLIT_NO_EMPTY);
    return $words === false ? [] : $words;
}

/**
 * From 0 for sets that have nothing in common to 1 for equal ones.
 *
 * @param array<true> $one
 * @param array<true> $other
 */
function likeness(array $one, array $other): float
{
    return (2.0 * count(array_intersect_key($one, $other))) / max(1, count($one) + count($other));
}
