<?php

// Template parts, templates and patterns: the theme's files that hold blocks.

declare(strict_types=1);

namespace Trimsail;

use WP_Block_Template;
use WP_HTML_Tag_Processor;

add_filter('get_block_file_template', fill_template(...));
add_filter('get_block_templates', static fn(array $templates): array => array_map(fill_template(...), $templates));

// A post that holds its whole page has the site's header and footer in it.
add_filter('render_block_core/template-part', static fn(string $html): string => is_feed() ? '' : $html);

add_action('init', static function (): void {
    register_block_pattern_category('trimsail', ['label' => 'Sections of this site']);
});

function fill_template(mixed $template): mixed
{
    if ($template instanceof WP_Block_Template && $template->source === 'theme') {
        $template->content = fill_placeholders($template->content);
    }
    return $template;
}

/** Called by each file under `patterns/`. */
function print_pattern(string $key): void
{
    print_markup(fill_placeholders(theme_text("content/patterns/{$key}.html")));
}

/** @param array{attrs: array<string, mixed>, ...} $block */
function render_part(array $block): string
{
    /** @var array<string, true> $open */
    static $open = [];
    $slug = sanitize_key((string) ($block['attrs']['slug'] ?? ''));
    if (isset($open[$slug])) {
        return '';
    }
    $part = get_block_template(get_stylesheet() . "//{$slug}", 'wp_template_part');
    $open[$slug] = true;
    $blocks = parse_blocks($part->content ?? fill_placeholders(current_or_kept_text("parts/{$slug}.html")));
    $html = implode('', array_map(render_block(...), $blocks));
    unset($open[$slug]);
    return $html;
}

/** Gives the parts the attributes that this page's copy of them had, such as the mark on its own link. */
function apply_states(string $html, Shell $shell): string
{
    if (!str_contains($html, 'data-trimsail-spot')) {
        return $html;
    }
    $tags = new WP_HTML_Tag_Processor($html);
    while ($tags->next_tag()) {
        foreach ($shell->states[(string) $tags->get_attribute('data-trimsail-spot')] ?? [] as $name => [$usual, $own]) {
            change_attribute($tags, $name, $usual, $own);
        }
        $tags->remove_attribute('data-trimsail-spot');
    }
    return $tags->get_updated_html();
}

/** What the owner has changed stays. */
function change_attribute(WP_HTML_Tag_Processor $tags, string $name, ?string $usual, ?string $own): void
{
    $now = $tags->get_attribute($name);
    $now = $now === true ? '' : $now;
    if ($name === 'class') {
        $added_by_owner = array_diff(split_words($now ?? ''), split_words("{$usual} {$own}"));
        $classes = [...split_words($own ?? ''), ...$added_by_owner];
        $usual = $now;
        $own = $classes === [] ? null : implode(' ', $classes);
    }
    if ($now === $usual) {
        $tags->set_attribute($name, $own ?? false);
    }
}
