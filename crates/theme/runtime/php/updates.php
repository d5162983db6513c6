<?php

// Brings the changes of a newer theme into content that the owner may have edited, and notes where the two disagree.

declare(strict_types=1);

namespace Trimsail;

use RuntimeException;
use WP_Post;

/**
 * Post meta: the format's version, and the title and content as the theme last had them. It is plain text, so that a
 * move to another domain rewrites it together with the post.
 */
const BASE = '_trimsail_base';

/** Post meta, one for each open conflict: both sides, and the whole field with each side chosen. */
const CONFLICT = '_trimsail_conflict';

/** An import of version 2 took at most this long to save its first revision of a page. */
const FIRST_REVISION_SECONDS = 600;

/** Set by judgement, so that a part keeps its name where a near copy of it, such as a translation's, scores about the same. */
const RENAME_MARGIN = 0.15;

/** @return null|array{title: string, content: string} */
function stored_base(int $id): ?array
{
    /** @var list<array{title: string, content: string}> $stored */
    $stored = get_post_meta($id, BASE);
    return $stored[0] ?? null;
}

function store_base(int $id, string $title, string $content): void
{
    update_post_meta($id, BASE, wp_slash(['format' => Site::get()->format, 'title' => $title, 'content' => $content]));
}

/** The content that the last import had for the post, if it can be known. */
function base_of(int $id): ?string
{
    return stored_base($id)['content'] ?? base_of_version_2($id);
}

/** Version 2 kept only a hash. What it imported is the post itself, or one of its revisions. */
function base_of_version_2(int $id): ?string
{
    /** @var array<WP_Post> $revisions */
    $revisions = wp_get_post_revisions($id, ['order' => 'ASC']);
    foreach ([field_value($id, 'post_content'), ...array_column($revisions, 'post_content')] as $content) {
        if (hash('sha256', $content) === (import_hashes($id)['post_content'] ?? null)) {
            return $content;
        }
    }
    // A move to another domain has changed them all. The oldest will do, if the import made it and not the owner.
    $oldest = array_values($revisions)[0] ?? null;
    $imported = (int) strtotime(field_value(post_id(source_key(Site::get()->front)), 'post_date'));
    $is_imported = $oldest !== null && abs((int) strtotime($oldest->post_date) - $imported) < FIRST_REVISION_SECONDS;
    $keeps_all = !defined('WP_POST_REVISIONS') || constant('WP_POST_REVISIONS') === true;
    return $is_imported && $keeps_all ? $oldest->post_content : null;
}

/** The post's content with the theme's changes. Where both changed one block, the owner's stays and a conflict is noted. */
function merged_content(int $id, ?string $base, string $theirs): string
{
    $mine = field_value($id, 'post_content');
    $is_same = static fn(string $one, string $other): bool => (
        $one === $other
        || Tree::hash_of(Tree::parse($one)) === Tree::hash_of(Tree::parse($other))
    );
    if ($base === $theirs) {
        return $mine;
    }
    if ($is_same($mine, $base ?? $theirs)) {
        return $theirs;
    }
    if ($base === null) {
        note_conflict($id, 'post_content', [$mine, $theirs], [$mine, $theirs]);
        return $mine;
    }
    return merge_noting_conflicts($id, $base, $mine, $theirs);
}

function merge_noting_conflicts(int $id, string $base, string $mine, string $theirs): string
{
    $trees = [Tree::parse($base), Tree::parse($mine), Tree::parse($theirs)];
    $merge = new Merge();
    $merged = Tree::markup($merge->trees(...$trees));
    foreach ($merge->conflicts as $number => [$own, $other]) {
        $conceded = Tree::markup((new Merge([$number]))->trees(...$trees));
        note_conflict($id, 'post_content', [Tree::markup($own), Tree::markup($other)], [$merged, $conceded]);
    }
    return $merged;
}

/**
 * @param array{string, string} $sides The owner's and the theme's.
 * @param array{string, string} $results The whole field with each.
 */
function note_conflict(int $id, string $field, array $sides, array $results): void
{
    // An older conflict over the same block is overtaken. Two equal blocks of one version differ in their results.
    foreach (conflicts_of($id) as $older) {
        $is_same_block = $older['build'] === Site::get()->build
            ? $older['results'] === $results
            : $older['sides'] === $sides || $sides[0] !== '' && $older['sides'][0] === $sides[0];
        if ($older['field'] === $field && $is_same_block) {
            delete_post_meta($id, CONFLICT, wp_slash($older));
        }
    }
    $conflict = [
        'format' => Site::get()->format,
        'build' => Site::get()->build,
        'field' => $field,
        'sides' => $sides,
        'results' => $results,
    ];
    add_post_meta($id, CONFLICT, wp_slash($conflict));
}

/** @return array<string, array{build: string, field: string, sides: array{string, string}, results: array{string, string}}> By a name for each. */
function conflicts_of(int $id): array
{
    /** @var list<array{build: string, field: string, sides: array{string, string}, results: array{string, string}}> $conflicts */
    $conflicts = get_post_meta($id, CONFLICT);
    return array_combine(array_map(static fn(array $conflict): string => md5(serialize(
        $conflict,
    )), $conflicts), $conflicts);
}

/**
 * Taking the theme's side is a merge too, since the owner may have gone on editing.
 *
 * @throws RuntimeException
 */
function settle_conflict(int $id, string $name, bool $takes_theirs): void
{
    $conflict = conflicts_of($id)[$name] ?? null;
    if ($conflict === null) {
        return;
    }
    ['field' => $field, 'results' => [$before, $after]] = $conflict;
    if ($takes_theirs) {
        $content = field_value($id, 'post_content');
        $value = $field === 'post_content' ? (new Merge(true))->markup($before, $content, $after) : $after;
        update_as_given(['ID' => $id, $field => $value] + ['post_content' => $content]);
    }
    delete_post_meta($id, CONFLICT, wp_slash($conflict));
}

/** @return list<WP_Post> The template parts and templates that the owner has saved under the theme `$stylesheet`. */
function saved_designs(string $stylesheet): array
{
    /** @var list<WP_Post> */
    return get_posts([
        'post_type' => ['wp_template_part', 'wp_template', 'wp_global_styles'],
        'numberposts' => -1,
        'tax_query' => [['taxonomy' => 'wp_theme', 'field' => 'name', 'terms' => $stylesheet]],
    ]);
}

/**
 * Merges the parts and the templates that the owner has saved. Their base is the last theme's file.
 *
 * @throws RuntimeException
 */
function update_designs(): void
{
    $files = theme_texts('parts', 'templates');
    foreach (saved_designs(get_stylesheet()) as $post) {
        $folder = ['wp_template_part' => 'parts', 'wp_template' => 'templates'][$post->post_type] ?? '';
        $base = kept_texts()["{$folder}/{$post->post_name}.html"] ?? null;
        $path =
            $folder === 'parts' && $base !== null
                ? successor("parts/{$post->post_name}.html", $base, theme_texts('parts'))
                : "{$folder}/{$post->post_name}.html";
        if (
            !isset($files[$path])
            || $base === $files[$path] && basename($path, '.html') === $post->post_name
            || kept_texts() === []
        ) {
            continue;
        }
        $content = merged_content(
            $post->ID,
            $base === null ? null : fill_placeholders($base),
            fill_placeholders($files[$path]),
        );
        update_as_given(['ID' => $post->ID, 'post_content' => $content]);
        change_quietly($post, ['post_name' => basename($path, '.html')]);
    }
}

/**
 * The name that a part or a menu now goes by: its own, unless another is much more like what it was.
 *
 * @param array<string, string> $candidates Their markup, by name.
 */
function successor(string $name, string $base, array $candidates): string
{
    $words = words_in($base);
    $scores = array_map(static fn(string $markup): float => likeness($words, words_in($markup)), $candidates);
    $own = $scores[$name] ?? 0.0;
    $scores[$name] = max($own + RENAME_MARGIN, MIN_SAME_WORDS);
    arsort($scores);
    return (string) array_key_first($scores);
}

/** @return array<string> For the key of each menu that an earlier version imported, the key that it has in this one. */
function menu_successors(): array
{
    $menus = [];
    foreach (ImportList::get()->menus() as $menu) {
        $menus["menu {$menu->key}"] = theme_text("content/pages/{$menu->key}.html");
    }
    $successors = [];
    foreach (array_keys(kept_texts()) as $path) {
        $key = source_key("menu\n" . basename($path, '.json'));
        if (is_published(post_id($key))) {
            $successors[$key] = substr(successor("menu {$key}", base_of(post_id($key)) ?? '', $menus), strlen('menu '));
        }
    }
    return $successors;
}

/** A menu's key comes from the name of its part, which a newer source can change. */
function follow_renamed_menus(): void
{
    $successors = menu_successors();
    $staying = array_intersect_assoc($successors, array_combine(array_keys($successors), array_keys($successors)));
    change_keys(array_unique(array_diff($successors, $staying)));
}

/**
 * Where one menu now serves for two, such as a phone's copy, it gets the edits of both.
 *
 * @throws RuntimeException
 */
function join_menus(): void
{
    foreach (menu_successors() as $old => $new) {
        $gone = get_post(post_id((string) $old));
        $kept = post_id($new);
        if ((string) $old !== $new && $gone instanceof WP_Post && $kept !== 0) {
            $content = merge_noting_conflicts(
                $kept,
                base_of($gone->ID) ?? '',
                $gone->post_content,
                field_value($kept, 'post_content'),
            );
            update_as_given(['ID' => $kept, 'post_content' => $content]);
            change_quietly($gone, ['post_title' => "{$gone->post_title} (replaced)"]);
            change_keys([$old => "replaced {$old}"]);
        }
    }
}

/** Unpublishes the pages that the source no longer has, unless the owner has edited them. */
function retire_pages(): void
{
    $current = array_column(ImportList::get()->items, 'key');
    foreach (array_diff([...kept('keys'), ...array_keys(redirects())], $current) as $key) {
        $post = post_id((string) $key) === 0 ? null : get_post(post_id((string) $key));
        if (
            $post instanceof WP_Post
            && $post->post_status === 'publish'
            && $post->post_type !== 'wp_navigation'
            && base_of($post->ID) === $post->post_content
        ) {
            change_quietly($post, ['post_status' => 'draft']);
            update_post_meta($post->ID, HASHES, ['post_status' => hash('sha256', 'draft')] + import_hashes($post->ID));
        }
    }
}
