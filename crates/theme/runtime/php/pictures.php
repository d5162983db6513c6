<?php

// Brings the theme's pictures to the Media Library.

declare(strict_types=1);

namespace Trimsail;

use RuntimeException;

/**
 * @param array{key: string, source: string, file: string, alt: string} $picture
 * @throws RuntimeException
 */
function import_picture(array $picture): void
{
    if (!is_wanted($picture['key'])) {
        return;
    }
    // `photo.jpg.webp` becomes `photo.webp`.
    $name = (string) preg_replace('/\.\w+(?=\.webp$)/', '', wp_basename($picture['file']));
    $upload = wp_upload_bits(sanitize_file_name($name), null, theme_text('site/' . $picture['file']));
    if (!isset($upload['file'], $upload['type'])) {
        throw new RuntimeException("{$name}: " . (string) $upload['error']);
    }
    $file = (string) $upload['file'];
    $attachment = [
        'post_title' => esc_html(pathinfo($name, PATHINFO_FILENAME)),
        // Pictures and pages share their slugs, so `about.jpg` would take `/about/` from the page.
        'post_name' => "picture-{$picture['key']}",
        'post_mime_type' => $upload['type'],
        'meta_input' => [KEY => $picture['key'], '_wp_attachment_image_alt' => $picture['alt']],
    ];
    $id = saved(wp_insert_attachment(wp_slash($attachment), $file, 0, true));
    set_post_id($picture['key'], $id);
    // Thumbnails would take most of the import's time, and no imported page shows one.
    $size = wp_getimagesize($file);
    if ($size !== false) {
        $path = (string) get_post_meta($id, '_wp_attached_file', true);
        wp_update_attachment_metadata($id, ['width' => $size[0], 'height' => $size[1], 'file' => $path, 'sizes' => []]);
    }
}

/** The theme's own copy, for a part that shows a picture which is not in the Media Library. */
function packed_picture_url(string $key): string
{
    /** @var null|array<string, string> $files */
    static $files = null;
    $files ??= array_column(ImportList::get()->media, 'file', 'key');
    return (string) file_url($files[$key] ?? '');
}
