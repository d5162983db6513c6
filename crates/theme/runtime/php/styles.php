<?php

// Keeps the rules that a newer build of the site's CSS has dropped, for the edited content that still has their classes.

declare(strict_types=1);

namespace Trimsail;

use WP_HTML_Tag_Processor;

/** With the theme's slug, an option: the rules of this version, which the next cannot read from its files. */
const KEPT_STYLES = 'trimsail_styles_';

/** Option: the earlier versions' rules that this one lacks. */
const DROPPED_STYLES = 'trimsail_dropped_styles';

function keep_styles(): void
{
    /** @var array{rules: array<string, list<string>>, named: array<string, string>, known: list<string>, layers: string} $now */
    $now = theme_json('content/rules.json');
    /** @var array{rules?: array<string, list<string>>, named?: array<string, string>} $before */
    $before = get_option(KEPT_STYLES . Site::get()->slug, []);
    $known = array_flip($now['known']);
    $missing = array_map(static fn(array $classes): array => array_values(array_filter(
        $classes,
        static fn(string $class): bool => !isset($known[$class]),
    )), $before['rules'] ?? []);
    $dropped = ['rules' => array_filter($missing), 'named' => array_diff_key($before['named'] ?? [], $now['named'])];
    $format = ['format' => Site::get()->format];
    update_option(DROPPED_STYLES, $format + $dropped + ['layers' => $now['layers']], false);
    $all = ['rules' => $now['rules'] + $dropped['rules'], 'named' => $now['named'] + $dropped['named']];
    update_option(KEPT_STYLES . Site::get()->slug, $format + $all, false);
}

/**
 * A head with the dropped rules that `$content` needs, or all of them. As in a utility framework's own sheet, plain
 * rules come before the site's and those for a state or a width after them.
 */
function with_dropped_styles(string $head, ?string $content): string
{
    /** @var array{rules?: array<string, list<string>>, named?: array<string, string>, layers?: string} $dropped */
    $dropped = get_option(DROPPED_STYLES, []);
    $present = isset($dropped['rules']) && $dropped['rules'] !== [] && $content !== null ? classes_in($content) : [];
    $early = '';
    $late = '';
    foreach ($dropped['rules'] ?? [] as $rule => $classes) {
        if ($content !== null && array_intersect_key(array_flip($classes), $present) === []) {
            continue;
        }
        if (str_contains(implode('', $classes), ':')) {
            $late .= $rule;
        } else {
            $early .= $rule;
        }
    }
    if ($early . $late === '') {
        return $head;
    }
    $is_used = static fn(string $name): bool => str_contains($early . $late, $name);
    $early =
        ($dropped['layers'] ?? '')
        . implode('', array_filter($dropped['named'] ?? [], $is_used, ARRAY_FILTER_USE_KEY))
        . $early;
    $style = static fn(string $css): string => '<style>' . str_ireplace('</style', '<\/style', $css) . "</style>\n";
    return $style($early) . $head . $style($late);
}

/** @return array<true> */
function classes_in(string $html): array
{
    $classes = [];
    $tags = new WP_HTML_Tag_Processor($html);
    while ($tags->next_tag()) {
        $classes += array_fill_keys(split_words(attribute_value($tags, 'class')), true);
    }
    return $classes;
}

/** Browsers would keep the last theme's files. A module gets no version, since it would then be loaded twice. */
function with_versions(string $html): string
{
    $tags = new WP_HTML_Tag_Processor($html);
    while ($tags->next_tag()) {
        $name = $tags->get_tag() === 'SCRIPT' && attribute_value($tags, 'type') !== 'module' ? 'src' : 'href';
        $url = attribute_value($tags, $name);
        if (
            str_starts_with($url, files_url())
            && preg_match($name === 'src' ? '/\.js($|\?)/' : '/\.css($|\?)/', $url) === 1
        ) {
            $tags->set_attribute($name, $url . (str_contains($url, '?') ? '&' : '?') . 'ver=' . Site::get()->build);
        }
    }
    return $tags->get_updated_html();
}
