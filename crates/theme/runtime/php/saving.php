<?php

// Lets a user without `unfiltered_html` save a page without losing its SVG, forms and scripts.
//
// What the page already had, or one of the theme's patterns has, stays. All else passes WordPress's filter as usual.

declare(strict_types=1);

namespace Trimsail;

use WP_HTML_Tag_Processor;

/** Elements that run or load what is inside them, or change how it is parsed. They pass only whole and unchanged. */
const WHOLE_ONLY = '/^(script|style|iframe|noscript|noembed|noframes|xmp|plaintext|template|object|embed|math|foreignobject|base|meta|link)$/';

/** What the editor's sidebar and Replace button can change on a known element. */
const EDITABLE = [
    'class',
    'style',
    'href',
    'src',
    'alt',
    'placeholder',
    'value',
    'height',
    'srcset',
    'sizes',
];

/** No value may hold a `<`, which could end a `<textarea>` around the tag. */
const TAG = '~(</?[a-z][a-z\d:-]*+(?:\s(?:"[^"<>]*+"|[^"\'<>])*+|/)?>)~i';

add_filter('wp_insert_post_data', keep_known_markup(...), 1, 3);

/**
 * @param array<string, mixed> $data
 * @param array<string, mixed> $_filtered
 * @param array<string, mixed> $given
 * @return array<string, mixed>
 */
function keep_known_markup(array $data, array $_filtered, array $given): array
{
    $content = (string) ($given['post_content'] ?? '');
    $priority = has_filter('content_save_pre', 'wp_filter_post_kses');
    if (!is_int($priority) || $content === $data['post_content'] || !has_blocks($content)) {
        return $data;
    }
    $id = (int) ($data['post_type'] === 'revision' ? $data['post_parent'] : $given['ID'] ?? 0);
    $known = new KnownMarkup();
    $known->learn($id === 0 ? '' : field_value($id, 'post_content'));
    // Until it is first saved, a part or a template is only a file.
    $is_design = in_array($data['post_type'], ['wp_template_part', 'wp_template'], strict: true);
    foreach (theme_texts('content/patterns', ...$is_design ? ['parts', 'templates'] : []) as $text) {
        $known->learn(fill_placeholders($text));
    }

    // The same filters again, with one exchanged.
    $lenient = static fn(string $slashed): string => addslashes(filter_unknown($known, stripslashes($slashed)));
    remove_filter('content_save_pre', 'wp_filter_post_kses', $priority);
    add_filter('content_save_pre', $lenient, $priority);
    $data['post_content'] = apply_filters('content_save_pre', $content);
    remove_filter('content_save_pre', $lenient, $priority);
    add_filter('content_save_pre', 'wp_filter_post_kses', $priority);
    return $data;
}

function filter_unknown(KnownMarkup $known, string $content): string
{
    return serialize_blocks(each_block(parse_blocks($content), static function (array $block) use ($known): array {
        $block['attrs'] = filter_settings($known, $block['attrs'], $block['blockName']);
        $block['innerContent'] = array_map(static fn(?string $html): ?string => filter_html(
            $known,
            $html,
        ), $block['innerContent']);
        return $block;
    }));
}

/**
 * @param array<mixed> $blocks
 * @param callable(array{blockName: ?string, attrs: array<mixed>, innerBlocks: array<mixed>, innerHTML: string, innerContent: array<?string>}): array<mixed> $change
 * @return array<array<mixed>>
 */
function each_block(array $blocks, callable $change): array
{
    $changed = [];
    /** @var array{blockName: ?string, attrs: ?array<mixed>, innerBlocks: array<mixed>, innerHTML: string, innerContent: array<?string>} $block */
    foreach ($blocks as $block) {
        $block['attrs'] ??= [];
        $block['innerBlocks'] = each_block($block['innerBlocks'], $change);
        $changed[] = $change($block);
    }
    return $changed;
}

/**
 * WordPress would turn the `&` of a class such as `[&>p]:mt-2` into `&amp;`, and the block would be invalid.
 *
 * @param array<mixed> $settings
 * @return array<mixed>
 */
function filter_settings(KnownMarkup $known, array $settings, ?string $block): array
{
    $filtered = [];
    /** @var mixed $value */
    foreach ($settings as $name => $value) {
        $is_known = is_array($value) || is_string($value) && isset($known->strings[$value]) && $name !== 'tagName';
        /** @var array<string> $pair WordPress takes any value, whatever its documentation says. */
        $pair = [$name => $is_known ? '' : $value];
        $pair = (array) filter_block_kses_value($pair, 'post', [], ['blockName' => $block]);
        if ($is_known) {
            $pair = array_fill_keys(
                array_keys($pair),
                is_array($value) ? filter_settings($known, $value, $block) : $value,
            );
        }
        $filtered += $pair;
    }
    return $filtered;
}

/** Each stretch between known tags is filtered on its own, so none can leave a tag or a comment open. */
function filter_html(KnownMarkup $known, ?string $html): ?string
{
    if ($html === null || isset($known->pieces[trim($html)])) {
        return $html;
    }
    $parts = preg_split(TAG, $html, flags: PREG_SPLIT_DELIM_CAPTURE);
    $filtered = '';
    foreach ($parts === false ? [$html] : $parts as $index => $part) {
        $filtered .= ($index % 2) === 1 && is_known($known, $part) ? $part : wp_kses_post($part);
    }
    return $filtered;
}

function is_known(KnownMarkup $known, string $markup): bool
{
    $tag = strtolower((string) strtok($markup, "</> \t\r\n\f"));
    if (!isset($known->tags[$tag]) || preg_match(WHOLE_ONLY, $tag) === 1) {
        return false;
    }
    $tags = new WP_HTML_Tag_Processor($markup);
    if (!$tags->next_tag(['tag_closers' => 'visit'])) {
        return false;
    }
    foreach ($tags->get_attribute_names_with_prefix('') ?? [] as $name) {
        $value = attribute_value($tags, $name);
        if (!isset($known->tags[$tag][$name][$value]) && !is_harmless($name, $value)) {
            return false;
        }
    }
    return true;
}

function is_harmless(string $name, string $value): bool
{
    return (
        in_array($name, EDITABLE, strict: true)
        && match ($name) {
            'style' => safecss_filter_attr($value) === rtrim($value, '; '),
            'href', 'src', 'srcset' => wp_kses_bad_protocol($value, wp_allowed_protocols()) === $value,
            default => true,
        }
    );
}

function attribute_value(WP_HTML_Tag_Processor $tags, string $name): string
{
    $value = $tags->get_attribute($name);
    return is_string($value) ? $value : '';
}
