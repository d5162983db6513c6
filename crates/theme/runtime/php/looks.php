<?php

// Draws a post in a design: the Single template, or a listing's card.
//
// An imported post also has its own look, with what only it had, such as a table of contents. That is shown as it was
// until something is edited. From then on the owner's changes to the design are merged into it.

declare(strict_types=1);

namespace Trimsail;

use WP_HTML_Tag_Processor;

/** The field that each block shows. That of a Terms block is its taxonomy. */
const SHOWN_FIELDS = [
    'core/post-title' => 'post_title',
    'core/post-date' => 'post_date',
    'core/post-excerpt' => 'post_excerpt',
    'core/post-featured-image' => '_thumbnail_id',
    'core/post-author-name' => 'post_author',
];

/** The current post in the Single template, whose markup is now `$template`. */
function render_single(string $template): string
{
    $id = (int) get_the_ID();
    /** @var null|array{exact: string, live: string} $look */
    $look = own_looks($id, 'frame');
    $design = Tree::parse($template);
    $trees = with_own_look($id, $design, Tree::parse(fill_placeholders(theme_text('templates/single.html'))), $look);
    // An excerpt that WordPress makes up would only repeat the text below it.
    $empty = has_excerpt($id) ? empty_fields($id) : [...empty_fields($id), 'post_excerpt'];
    if (count_texts($trees) !== count_texts($design)) {
        // The merge has lost or doubled the post's text.
        $trees = $design;
    }
    return for_this_post(do_blocks(Tree::markup(without_fields($trees, $empty))));
}

/** @param list<Tree> $trees */
function count_texts(array $trees): int
{
    return count(array_intersect(array_column(Tree::flatten($trees), 'name'), ['core/post-content']));
}

/** @return null|array<mixed> */
function own_looks(int $id, string $kind): ?array
{
    if (!has_page(key_of($id)) || post_password_required($id)) {
        return null;
    }
    $looks = theme_json('content/pages/' . key_of($id) . ".{$kind}.json");
    return $looks === [] ? null : $looks;
}

/**
 * @param list<Tree> $design As it is now.
 * @param list<Tree> $base The design as the theme has it.
 * @param null|array{exact: string, live: string} $look
 * @return list<Tree>
 */
function with_own_look(int $id, array $design, array $base, ?array $look): array
{
    if ($look === null) {
        return $design;
    }
    $edited = array_filter(
        [...array_values(SHOWN_FIELDS), ...TAXONOMIES],
        static fn(string $field): bool => !is_untouched($id, $field),
    );
    if ($edited === [] && Tree::hash_of($design) === Tree::hash_of($base)) {
        return Tree::parse(fill_placeholders($look['exact']));
    }
    $live = Tree::parse(fill_placeholders($look['live']));
    // A post that has been given its first picture gets the design's place for one, as if the owner had added that.
    $unplaced = array_diff($edited, array_map(field_shown_by(...), Tree::flatten($live)));
    return (new Merge())->trees(without_fields($base, array_values($unplaced)), $design, $live);
}

function field_shown_by(Tree $tree): string
{
    return $tree->name === 'core/post-terms'
        ? (string) ($tree->settings['term'] ?? '')
        : SHOWN_FIELDS[(string) $tree->name] ?? '';
}

/** @return list<string> */
function empty_fields(int $id): array
{
    $without_terms = array_filter(TAXONOMIES, static fn(string $taxonomy): bool => shown_terms($id, $taxonomy) === []);
    return [...$without_terms, ...(has_post_thumbnail($id) ? [] : ['_thumbnail_id'])];
}

/**
 * Without the blocks for these fields, and the elements that held nothing else.
 *
 * @param list<Tree> $trees
 * @param list<string> $fields
 * @return list<Tree>
 */
function without_fields(array $trees, array $fields): array
{
    $kept = [];
    foreach ($trees as $tree) {
        // A loop's fields are those of other posts.
        $inner = $tree->name === 'core/query' ? $tree->inner : without_fields($tree->inner, $fields);
        $is_gone =
            in_array(field_shown_by($tree), $fields, strict: true)
            && _wp_array_get($tree->settings, ['metadata', 'source', 'standIn']) === null;
        if (!$is_gone && ($inner !== [] || $tree->inner === [])) {
            $kept[] = $inner === $tree->inner ? $tree : $tree->with($inner);
        }
    }
    return $kept;
}

/** Gives a design the current post's addresses, and its picture where that is a background. */
function for_this_post(string $html): string
{
    $author = get_author_posts_url((int) field_value((int) get_the_ID(), 'post_author'));
    $html = strtr($html, [
        'href="#post-link"' => 'href="' . esc_url(post_link()) . '"',
        'href="#author-link"' => 'href="' . esc_url(without_own_host($author)) . '"',
    ]);
    if (!str_contains($html, 'data-trimsail-backdrop') || !has_post_thumbnail()) {
        return $html;
    }
    $picture = 'url("' . esc_url_raw((string) get_the_post_thumbnail_url(null, 'full')) . '")';
    $tags = new WP_HTML_Tag_Processor($html);
    while ($tags->next_tag()) {
        if ($tags->get_attribute('data-trimsail-backdrop') !== null) {
            $style = preg_replace_callback(
                '/url\([^)]*\)/',
                static fn(): string => $picture,
                attribute_value($tags, 'style'),
                1,
            );
            $tags->set_attribute('style', (string) $style);
        }
    }
    return $tags->get_updated_html();
}
