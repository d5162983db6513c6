<?php

// Decides when the import runs, and sets up a fresh site.

declare(strict_types=1);

namespace Trimsail;

/** A new WordPress has a sample post, a sample page and a draft privacy policy. */
const LAST_SAMPLE_ID = 3;

/** What WordPress's installer chooses on a server that rewrites URLs. */
const INSTALLED_PERMALINKS = '/%year%/%monthnum%/%day%/%postname%/';

/** An address that only WordPress answers, and its answer. */
const PERMALINK_TEST = 'trimsail-permalink-test';

add_action('wp_loaded', static function (): void {
    if (basename(esc_url_raw(wp_unslash($_SERVER['REQUEST_URI'] ?? ''))) === PERMALINK_TEST) {
        exit(esc_html(PERMALINK_TEST));
    }
    // A preview must change nothing, and only a web request can tell whether the server rewrites URLs.
    if (
        defined('WP_CLI')
        || wp_installing()
        || is_customize_preview()
        || filter_has_var(INPUT_GET, 'wp_theme_preview')
    ) {
        return;
    }
    $import = Import::load();
    if ($import->build === '' && !has_own_content()) {
        $import->start(takes_over: true);
    } elseif ($import->build !== '' && $import->build !== Site::get()->build) {
        $import->start($import->takes_over);
    }
    if (Import::load()->is_running()) {
        Import::advance();
    }
});

// Deleting a page is an edit too, so a newer version of the theme must not bring it back.
add_action('before_delete_post', remember_deletion(...));
add_action('delete_attachment', remember_deletion(...));

function remember_deletion(int $id): void
{
    if (key_of($id) !== '') {
        update_option(DELETED, [...deleted_keys(), key_of($id)], false);
    }
}

/** Whether WordPress came with the post, and nobody has edited it. */
function is_sample(\WP_Post $post): bool
{
    return $post->ID <= LAST_SAMPLE_ID && $post->post_modified === $post->post_date;
}

/** Whether anyone has written a post or a page here. */
function has_own_content(): bool
{
    $posts = get_posts([
        'post_type' => ['post', 'page'],
        'post_status' => 'any',
        'numberposts' => LAST_SAMPLE_ID + 1,
        'meta_query' => [['key' => KEY, 'compare' => 'NOT EXISTS']],
    ]);
    foreach ($posts as $post) {
        if ($post instanceof \WP_Post && !is_sample($post)) {
            return true;
        }
    }
    return (
        get_option('show_on_front') === 'page'
        && key_of((int) get_option('page_on_front')) !== source_key(Site::get()->front)
    );
}

/** On a site without posts, keeps "Hello world!" out of the listings, and lets the articles keep their addresses. */
function prepare_for_posts(): void
{
    global $wp_rewrite;
    /** @var \WP_Rewrite $wp_rewrite */
    /** @var list<\WP_Post> $posts */
    $posts = get_posts(['numberposts' => 2]);
    $samples = array_filter($posts, is_sample(...));
    foreach ($samples as $sample) {
        change_quietly($sample, ['post_status' => 'draft']);
    }
    $is_free = match ($wp_rewrite->permalink_structure) {
        '/%postname%/' => true,
        INSTALLED_PERMALINKS => !has_own_content(),
        default => false,
    };
    if ($samples === $posts && $is_free && !has_plugin_posts()) {
        $wp_rewrite->set_permalink_structure(Site::get()->posts_at . '%postname%/');
        delete_option('rewrite_rules');
    }
}

/** Events, products and the like. Their addresses start as those of posts do, and would move with them. */
function has_plugin_posts(): bool
{
    $types = get_post_types(['public' => true, '_builtin' => false]);
    return $types !== [] && get_posts(['post_type' => array_keys($types), 'numberposts' => 1]) !== [];
}

/** Gives a fresh WordPress the site's title, description and icon, and unpublishes its sample page. */
function set_site_identity(): void
{
    $list = ImportList::get();
    update_option('blogname', $list->title);
    update_option('blogdescription', $list->description);
    if (!has_site_icon() && post_id($list->icon) !== 0) {
        update_option('site_icon', post_id($list->icon));
    }
    /** @var list<\WP_Post> $pages */
    $pages = get_posts(['post_type' => 'page', 'include' => range(1, LAST_SAMPLE_ID)]);
    foreach (array_filter(
        $pages,
        static fn(\WP_Post $page): bool => is_sample($page) && key_of($page->ID) === '',
    ) as $sample) {
        change_quietly($sample, ['post_status' => 'draft']);
    }
}

/** Whether the server is seen to hand WordPress an address that is no file. */
function rewrites_addresses(): bool
{
    $answer = wp_remote_get(home_url('/' . PERMALINK_TEST . '/'), ['sslverify' => false]);
    return wp_remote_retrieve_body($answer) === PERMALINK_TEST;
}

/** Turns on `/about/` where the server can serve it. */
function use_pretty_permalinks(): void
{
    global $wp_rewrite;
    /** @var \WP_Rewrite $wp_rewrite */
    require_once ABSPATH . 'wp-admin/includes/file.php';
    require_once ABSPATH . 'wp-admin/includes/misc.php';
    if ($wp_rewrite->using_permalinks()) {
        return;
    }
    $wp_rewrite->set_permalink_structure(Site::get()->posts_at . '%postname%/');
    $is_saved = !got_mod_rewrite() || save_mod_rewrite_rules() !== false;
    // PHP's own server always rewrites, and with one worker it could not answer.
    if (!$is_saved || PHP_SAPI !== 'cli-server' && !rewrites_addresses()) {
        $wp_rewrite->set_permalink_structure('');
        save_mod_rewrite_rules();
    }
    // The next request rebuilds the rules, with every post type registered under the new structure.
    delete_option('rewrite_rules');
}
