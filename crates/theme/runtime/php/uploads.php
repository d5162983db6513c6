<?php

// The files that visitors send with a form. They are kept in the database, since the uploads folder is public.

declare(strict_types=1);

namespace Trimsail;

/** In Base64 this still fits MariaDB's default packet of 16 MB. */
const MAX_UPLOAD_BYTES = 8_000_000;

add_action('admin_post_trimsail_file', static function (): void {
    check_admin_referer(ENTRY);
    $entry = (int) filter_input(INPUT_GET, 'entry');
    $index = (int) filter_input(INPUT_GET, 'file');
    $name = read_entry($entry)['files'][$index] ?? null;
    if ($name === null || !current_user_can(READS_ENTRIES)) {
        wp_die('Only an editor can open the files of an entry.', 403);
    }
    header('Content-Type: application/octet-stream');
    header('X-Content-Type-Options: nosniff');
    header("Content-Disposition: attachment; filename*=UTF-8''" . rawurlencode($name));
    print_markup((string) base64_decode((string) get_option(file_option($entry, $index)), strict: true));
    exit();
});

add_action('before_delete_post', static function (int $id): void {
    foreach (array_keys(read_entry($id)['files']) as $index) {
        delete_option(file_option($id, $index));
    }
});

/** @return null|array<string, string> The temporary path of each file by its name, or null if one did not arrive. */
function uploaded_files(): ?array
{
    $files = [];
    // `receive_form` has checked the token, and a name is only ever shown as text.
    /** @var array<array<string, mixed>> $uploads */
    $uploads = $_FILES;
    foreach ($uploads as $upload) {
        $names = leaves($upload['name']);
        $paths = leaves($upload['tmp_name']);
        foreach (array_diff(leaves($upload['error']), [(string) UPLOAD_ERR_NO_FILE]) as $index => $error) {
            if ($error !== (string) UPLOAD_ERR_OK) {
                return null;
            }
            $name = sanitize_file_name($names[$index]);
            $files[isset($files[$name]) ? count($files) . "-{$name}" : $name] = $paths[$index];
        }
    }
    $bytes = array_sum(array_map(static fn(string $path): int => (int) filesize($path), $files));
    return $bytes > MAX_UPLOAD_BYTES ? null : $files;
}

/** @return list<string> The file fields in which a file was chosen. */
function names_of_uploads(): array
{
    /** @var array<array<string, mixed>> $uploads */
    $uploads = $_FILES;
    $file_names = flat_fields(array_map(static fn(array $upload): mixed => $upload['name'], $uploads));
    return array_map(strval(...), array_keys(array_diff($file_names, [''])));
}

/** @return list<string> */
function leaves(mixed $tree): array
{
    return is_array($tree) ? array_merge(...array_map(leaves(...), array_values($tree))) : [(string) $tree];
}

/**
 * Post meta would not do: the list of entries loads all of it at once.
 *
 * @param array<string, string> $files
 */
function store_files(int $entry, array $files): bool
{
    foreach (array_values($files) as $index => $path) {
        if (!add_option(file_option($entry, $index), base64_encode((string) file_get_contents($path)), '', false)) {
            return false;
        }
    }
    return true;
}

function file_option(int $entry, int $index): string
{
    return "trimsail_file_{$entry}_{$index}";
}

function print_file_links(int $entry): void
{
    foreach (read_entry($entry)['files'] as $index => $name) {
        $url = wp_nonce_url(admin_url("admin-post.php?action=trimsail_file&entry={$entry}&file={$index}"), ENTRY);
        printf('<p><a href="%s">%s</a></p>', esc_url($url), esc_html($name));
    }
}
