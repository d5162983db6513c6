<?php

// Prints a Navigation block in the markup of the source's menu.

declare(strict_types=1);

namespace Trimsail;

use WP_HTML_Tag_Processor;
use WP_Post;

/**
 * Gives nothing for a menu that did not come from the source, which WordPress then prints.
 *
 * @param array{attrs: array<string, mixed>, innerBlocks: list<array<mixed>>, ...} $block
 */
function render_menu(array $block): ?string
{
    $name = sanitize_key((string) source_note($block, 'design'));
    /** @var null|array{items: array<string, array{string, string}>, levels: list<array{link: ?string, current: ?string, parent: ?string}>} $design */
    $design = $name === ''
        ? null
        : json_decode(fill_placeholders(current_or_kept_text("content/menus/{$name}.json")), associative: true);
    if ($design === null) {
        return null;
    }
    $id = (int) ($block['attrs']['ref'] ?? 0);
    $menu = $id === 0 ? null : get_post($id);
    $is_published =
        $menu instanceof WP_Post && $menu->post_type === 'wp_navigation' && $menu->post_status === 'publish';
    /** @var list<array<mixed>> $links */
    $links = $is_published ? parse_blocks($menu->post_content) : $block['innerBlocks'];
    return render_items(new Menu(...$design), $links);
}

/** @param list<array<mixed>> $blocks */
function render_items(Menu $menu, array $blocks, int $level = 0): string
{
    $html = '';
    /** @var array{blockName: ?string, attrs: array<string, mixed>, innerBlocks: list<array<mixed>>} $block */
    foreach ($blocks as $block) {
        $html .= match ($block['blockName']) {
            null => '',
            'core/navigation-link', 'core/navigation-submenu' => render_item($menu, $block, $level),
            'core/home-link' => render_items(
                $menu,
                [link_block((string) ($block['attrs']['label'] ?? 'Home'), home_url('/'))],
                $level,
            ),
            'core/page-list' => render_items($menu, page_links((int) ($block['attrs']['parentPageID'] ?? 0)), $level),
            default => render_block($block),
        };
    }
    return $html;
}

/** @param array{attrs: array<string, mixed>, innerBlocks: list<array<mixed>>, ...} $block */
function render_item(Menu $menu, array $block, int $level): string
{
    $settings = $block['attrs'];
    $post = (int) ($settings['id'] ?? 0);
    $is_post = ($settings['kind'] ?? '') === 'post-type';
    if ($is_post && !is_published($post)) {
        return '';
    }
    $url = $is_post ? home_url("/?page_id={$post}") : (string) ($settings['url'] ?? '');
    $is_current = $is_post && $post === get_queried_object_id() && (is_singular() || is_home());
    $children = render_items($menu, $block['innerBlocks'], $level + 1);
    [$look, $first_url] = $menu->look((string) source_note($block, 'item'), $level, $children !== '', $is_current);
    $look = $url === $first_url ? $look : leading_to($look, $url, $is_current);
    $target = ($settings['opensInNewTab'] ?? false) === true ? ' target="_blank"' : '';
    // A design without submenus shows their items after their parent.
    return strtr(str_contains($look, '<!--items-->') ? $look : "{$look}<!--items-->", [
        ' data-trimsail-link=""' => $target,
        '<!--label-->' => wp_kses_post((string) ($settings['label'] ?? '')),
        '<!--items-->' => $children,
    ]);
}

/** The item's markup with another address, and so without the marks that the source's pages gave it. */
function leading_to(string $look, string $url, bool $is_current): string
{
    $tags = new WP_HTML_Tag_Processor($look);
    while ($tags->next_tag()) {
        $tags->remove_attribute('data-trimsail-spot');
        if ($tags->get_attribute('data-trimsail-link') !== null && $url !== '') {
            $tags->set_attribute($tags->get_tag() === 'A' ? 'href' : 'data-trimsail-href', $url);
            $tags->set_attribute('aria-current', $is_current ? 'page' : false);
        }
    }
    return $tags->get_updated_html();
}

function is_published(int $id): bool
{
    return $id !== 0 && get_post_status($id) === 'publish';
}

/** @return list<array<mixed>> */
function page_links(int $parent): array
{
    $pages = get_pages([
        'parent' => $parent,
        'sort_column' => 'menu_order,post_title',
        'exclude' => error_page_ids(),
    ]);
    $link = static fn(WP_Post $page): array => link_block(get_the_title($page), '', $page->ID);
    return array_values(array_map($link, $pages === false ? [] : $pages));
}

/** @return array<mixed> */
function link_block(string $label, string $url, int $page = 0): array
{
    $settings = ['label' => $label, 'url' => $url, 'id' => $page, 'kind' => $page === 0 ? 'custom' : 'post-type'];
    return ['blockName' => 'core/navigation-link', 'attrs' => $settings, 'innerBlocks' => []];
}
