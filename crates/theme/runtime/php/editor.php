<?php

// Makes the block editor's canvas look like the page.

declare(strict_types=1);

namespace Trimsail;

use WP_Block_Editor_Context;

add_action('enqueue_block_editor_assets', static function (): void {
    $needs = ['wp-blocks', 'wp-block-editor', 'wp-components', 'wp-element', 'wp-hooks', 'wp-rich-text'];
    // The link field was made for a popover, which is wider than the sidebar.
    wp_add_inline_style(
        'wp-block-editor',
        '.trimsail-link{margin:-16px -16px 8px}.trimsail-link :is(.block-editor-link-control,.block-editor-url-input,input){min-width:0!important}',
    );
    foreach (['blocks', 'source'] as $name) {
        wp_enqueue_script("trimsail-{$name}", get_parent_theme_file_uri("js/{$name}.js"), $needs, Site::get()->build);
    }
});

add_filter('block_editor_settings_all', configure_canvas(...), 10, 2);

// It makes the editor ask for every picture and stylesheet with CORS, which most other hosts refuse.
add_filter('wp_client_side_media_processing_enabled', '__return_false');

/**
 * Adds to the head of the canvas's frame. The `styles` setting would rewrite selectors, and takes no links.
 *
 * @param array{__unstableResolvedAssets: array{styles: string, scripts: string}, ...} $settings
 * @return array<mixed>
 */
function configure_canvas(array $settings, WP_Block_Editor_Context $context): array
{
    $id = $context->post->ID ?? 0;
    $shell = Shell::of_post($id);
    $page = (string) wp_json_encode([
        'html' => (object) $shell->html,
        'body' => (object) $shell->body,
        'isWhole' => $id === 0 || is_imported($id),
        'around' => theme_json('content/frames/around.json')[get_post_type($id) === 'post' ? 'post' : 'page'] ?? [],
        'button' => own_design()['button'],
    ]);
    $settings['__unstableResolvedAssets']['styles'] .=
        with_dropped_styles(with_versions($shell->styles), null)
        . '<style>'
        . theme_text('css/canvas.css')
        . (own_design()['isReset'] ? theme_text('css/own.css') : '')
        . '</style>';
    $settings['__unstableResolvedAssets']['scripts'] .= wp_get_inline_script_tag(theme_text('js/canvas.js'), [
        'data-page' => $page,
    ]);
    return $settings;
}
