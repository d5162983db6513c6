<?php

// Makes what the owner writes, and what plugins print, look like the site.

declare(strict_types=1);

namespace Trimsail;

use WP_HTML_Tag_Processor;

/** The class that `css/own.css` styles. */
const OWN = 'trimsail-own';

/** The blocks that a reset leaves as bare text. `isOwn` in `js/source.js` is this rule's twin. */
const PROSE = '~^core/(paragraph|heading|list|quote|table|shortcode|code|preformatted|details|separator|image)$|^(?!core/|trimsail/)~';

add_filter(
    'the_password_form',
    static fn(string $form): string => '<div class="' . OWN . '">' . with_site_controls($form) . '</div>',
);

/** @return array{isReset: bool, button: string, field: string} */
function own_design(): array
{
    /** @var array{isReset: bool, button: string, field: string} */
    return theme_json('content/own.json');
}

/** @param array{blockName: ?string, attrs: array<string, mixed>, ...} $block */
function as_own(string $html, array $block): string
{
    $name = (string) $block['blockName'];
    if (trim($html) === '' || !has_own_look($block['attrs'])) {
        return $html;
    }
    if (in_array($name, ['core/button', 'core/search'], strict: true)) {
        $is_styled = array_intersect(array_keys($block['attrs']), [
            'style',
            'backgroundColor',
            'textColor',
            'gradient',
            'fontSize',
        ]) !== [];
        return $is_styled ? $html : with_site_controls($html);
    }
    if (preg_match(PROSE, $name) !== 1 || $name === '' || !own_design()['isReset']) {
        return $html;
    }
    $tags = new WP_HTML_Tag_Processor($html);
    if ($name === 'core/shortcode' || !$tags->next_tag()) {
        return '<div class="' . OWN . "\">{$html}</div>";
    }
    $tags->add_class(OWN);
    return $tags->get_updated_html();
}

/**
 * Every imported block has a class or a note.
 *
 * @param array<string, mixed> $settings
 */
function has_own_look(array $settings): bool
{
    /** @var array<string, mixed> $notes */
    $notes = $settings['metadata'] ?? [];
    return !isset($settings['className']) && array_intersect(array_keys($notes), [
        'source',
        'spaceBefore',
        'spaceAfter',
        'imported',
    ]) === [];
}

/** Gives buttons and text fields the classes of the site's own, in the place of WordPress's. */
function with_site_controls(string $html): string
{
    ['button' => $button, 'field' => $field] = own_design();
    $tags = new WP_HTML_Tag_Processor($html);
    while ($tags->next_tag()) {
        $type = attribute_value($tags, 'type');
        if ($tags->has_class('wp-element-button') === true || $type === 'submit') {
            style_button($tags, $button);
        } elseif ($field !== '' && in_array($type, ['search', 'password'], strict: true)) {
            $tags->set_attribute('class', attribute_value($tags, 'class') . " {$field}");
        }
    }
    return $tags->get_updated_html();
}

/** @param string $classes Those of the site's buttons. Without any, `theme.json` styles it. */
function style_button(WP_HTML_Tag_Processor $button, string $classes): void
{
    if ($classes === '') {
        $button->add_class('wp-element-button');
        $button->remove_attribute('style');
        return;
    }
    $button->set_attribute('class', $classes);
    $button->set_attribute('style', str_contains($classes, 'flex') ? false : 'display:inline-block');
}

function enqueue_own_styles(string $content): void
{
    if (str_contains($content, 'wp-block-query-pagination')) {
        // It stands among the cards, which may be a grid.
        wp_add_inline_style(
            'wp-block-query-pagination',
            '.wp-block-query-pagination{display:flex;gap:1em;grid-column:1/-1;flex-basis:100%;margin-block:1.5em}',
        );
    }
    if (str_contains($content, OWN) && own_design()['isReset']) {
        add_action('wp_enqueue_scripts', static fn() => wp_enqueue_style(
            OWN,
            get_parent_theme_file_uri('css/own.css'),
            [],
            Site::get()->build,
        ));
    }
}
