<?php

// Keeps WordPress from restyling or rewording the site.

declare(strict_types=1);

namespace Trimsail;

add_filter(
    'template_include',
    static fn(string $template): string => basename($template) === 'template-canvas.php'
        ? __DIR__ . '/document.php'
        : $template,
    100,
);

// WordPress's defaults include padding on the body and a gap between blocks.
add_filter('wp_theme_json_data_default', static function (\WP_Theme_JSON_Data $defaults): \WP_Theme_JSON_Data {
    /** @var array{styles: array{spacing?: mixed, elements: array<string, mixed>}, ...} $data */
    $data = $defaults->get_data();
    unset($data['styles']['spacing'], $data['styles']['elements']['link']);
    return new \WP_Theme_JSON_Data($data, 'default');
});

// At the top of the window the admin bar would cover a fixed header.
add_action('after_setup_theme', static function (): void {
    add_theme_support('admin-bar', ['callback' => '__return_false']);
    remove_action('wp_body_open', 'wp_admin_bar_render', 0);
});

/**
 * Renders the current template. That comes before the head, because blocks ask for their styles as they render.
 *
 * @return array{Shell, string} The shell and the content.
 */
function render_document(): array
{
    global $_wp_current_template_content, $_wp_current_template_id;
    /** @var ?string $_wp_current_template_id */
    /** @var ?string $_wp_current_template_content */
    remove_action('wp_head', '_block_template_viewport_meta_tag', 0);
    remove_action('wp_head', 'print_emoji_detection_script', 7);
    add_action('wp_enqueue_scripts', enqueue_admin_bar_style(...));
    add_action('wp_enqueue_scripts', drop_unneeded_styles(...), PHP_INT_MAX);
    // The rules are a script that would follow the source's last element.
    add_filter('wp_speculation_rules_configuration', '__return_null');

    $id = is_singular() ? get_queried_object_id() : 0;
    $shell = is_singular() || is_404() ? Shell::of_post($id) : Shell::of_list();
    if (is_imported($id) || shows_source($id)) {
        leave_text_alone();
    }
    if ($shell->title !== '' && is_untouched($id, 'post_title')) {
        // SEO plugins come later, and so win.
        add_filter('pre_get_document_title', static fn(): string => htmlspecialchars($shell->title), 5);
    }
    render_blocks_as_source();
    if (is_singular()) {
        the_post();
    }
    $template = (string) $_wp_current_template_content;
    if (is_imported($id) && post_password_required($id)) {
        // The page's header and footer are part of what the password hides.
        $template = get_block_template(get_stylesheet() . '//singular')->content ?? $template;
    }
    $is_article = is_singular() && $_wp_current_template_id === get_stylesheet() . '//single';
    $content = without_icon_marks($is_article ? render_single($template) : do_blocks($template));
    $content = with_current_years($content);
    enqueue_own_styles($content);
    return [$shell, use_permalinks(connect_forms(apply_states($content, $shell)))];
}

function leave_text_alone(): void
{
    global $wp_embed;
    /** @var \WP_Embed $wp_embed */
    $filters = [
        [$wp_embed, 'run_shortcode'],
        [$wp_embed, 'autoembed'],
        'wptexturize',
        'wpautop',
        'shortcode_unautop',
        'do_shortcode',
        'capital_P_dangit',
        'wp_filter_content_tags',
        'convert_smilies',
    ];
    foreach ($filters as $filter) {
        remove_filter('the_content', $filter, (int) has_filter('the_content', $filter));
    }
}

function drop_unneeded_styles(): void
{
    foreach (array_diff(array_keys(PLAIN_BLOCKS), styled_blocks()) as $name) {
        wp_dequeue_style("wp-block-{$name}");
    }
    if (styled_blocks() === []) {
        wp_dequeue_style('wp-block-library');
        wp_dequeue_style('wp-img-auto-sizes-contain');
    }
    wp_dequeue_style('wp-block-template-skip-link');
    // Global styles stay for the owner's own choices, less the one rule that WordPress always writes.
    /** @var list<string>|false $global */
    $global = wp_styles()->get_data('global-styles', 'after');
    if ($global !== false) {
        wp_styles()->add_data('global-styles', 'after', str_replace(':where(body) { margin: 0; }', '', $global));
    }
}

function enqueue_admin_bar_style(): void
{
    if (is_admin_bar_showing()) {
        wp_enqueue_style(
            'trimsail-admin-bar',
            get_parent_theme_file_uri('css/admin-bar.css'),
            ['admin-bar'],
            Site::get()->build,
        );
    }
}

/** Lets the source's scripts find its files. It must run before any of them. */
function print_path_script(Shell $shell): void
{
    if ($shell->scripted) {
        $paths = (string) wp_json_encode([
            'files' => files_url(),
            'base' => $shell->base,
            'tops' => Site::get()->tops,
            'indexes' => (object) search_index_urls(),
        ]);
        wp_print_inline_script_tag(theme_text('js/paths.js'), ['data-paths' => $paths]);
    }
}

/** Prints markup from the theme's own files or from rendered blocks. Neither is a visitor's text. */
function print_markup(string $html): void
{
    // @mago-expect lint:no-unescaped-output
    echo $html;
}
