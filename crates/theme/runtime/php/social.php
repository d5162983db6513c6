<?php

// The description and the social tags: the source's, as far as the owner has not changed the page.

declare(strict_types=1);

namespace Trimsail;

/** Yoast, Rank Math, All in One SEO, SEOPress and The SEO Framework print these tags themselves. */
const SEO_PLUGINS = [
    'WPSEO_VERSION',
    'RANK_MATH_VERSION',
    'AIOSEO_VERSION',
    'SEOPRESS_VERSION',
    'THE_SEO_FRAMEWORK_VERSION',
];

// A page's excerpt is its description.
add_action('init', static fn() => add_post_type_support('page', 'excerpt'));

// The descriptions stay until the owner writes others in the plugin.
add_filter('wpseo_metadesc', or_excerpt(...));
add_filter('rank_math/frontend/description', or_excerpt(...));

function or_excerpt(mixed $description): mixed
{
    return $description === '' && is_singular() && !post_password_required(get_queried_object_id())
        ? plain_text(field_value(get_queried_object_id(), 'post_excerpt'))
        : $description;
}

function print_social_tags(Shell $shell): void
{
    if (
        apply_filters('trimsail_social_tags', array_filter(SEO_PLUGINS, defined(...)) === []) !== true
        || !is_singular()
    ) {
        return;
    }
    $current = current_tags(get_queried_object_id(), $shell);
    $tags = array_map(static fn(array $tag): array => [$tag[0], $current[$tag[0]] ?? $tag[1]], $shell->social);
    foreach (array_diff_key($current, array_column($tags, 1, 0)) as $name => $content) {
        $tags[] = [$name, $content];
    }
    foreach ($tags as [$name, $content]) {
        $kind = str_starts_with($name, 'og:') || str_starts_with($name, 'article:') ? 'property' : 'name';
        printf("<meta %s=\"%s\" content=\"%s\">\n", esc_attr($kind), esc_attr($name), esc_textarea($content));
    }
}

/**
 * The tags in which WordPress knows better than the source.
 *
 * @return array<string, string>
 */
function current_tags(int $id, Shell $shell): array
{
    $is_new = static fn(string $field): bool => $shell->title === '' || !is_untouched($id, $field);
    $title = $is_new('post_title') ? plain_text(field_value($id, 'post_title')) : '';
    $summary = !is_imported($id) || has_excerpt($id) ? get_the_excerpt($id) : '';
    $description = $is_new('post_excerpt') && !post_password_required($id) ? plain_text($summary) : '';
    $image = $is_new('_thumbnail_id') ? (string) get_the_post_thumbnail_url($id, 'full') : '';
    $tags = ['description' => $description, 'og:url' => (string) get_permalink($id)];
    foreach (['title' => $title, 'description' => $description, 'image' => $image] as $name => $value) {
        $tags += ["og:{$name}" => $value, "twitter:{$name}" => $value];
    }
    return array_filter($tags);
}

function plain_text(string $html): string
{
    return html_entity_decode(wp_strip_all_tags($html, true), ENT_QUOTES | ENT_HTML5);
}
