<?php

// What visitors sent: stored as posts that only editors see, mailed, and exported.

declare(strict_types=1);

namespace Trimsail;

use WP_Post;

const ENTRY = 'trimsail_entry';

/** Post meta: the format's version, the page's title, the fields as they were typed, and the names of the files. */
const ENTRY_FIELDS = '_trimsail_entry';

/** Post meta: set where WordPress could not send the mail. */
const NOT_MAILED = '_trimsail_not_mailed';

const READS_ENTRIES = 'edit_others_pages';

add_action('init', static function (): void {
    $rights = [
        'edit_posts',
        'edit_others_posts',
        'edit_published_posts',
        'delete_posts',
        'delete_others_posts',
        'delete_published_posts',
        'read',
    ];
    register_post_type(ENTRY, [
        'labels' => [
            'name' => 'Form entries',
            'singular_name' => 'Form entry',
            'edit_item' => 'Form entry',
            'search_items' => 'Search entries',
            'not_found' => 'Nobody has sent a form yet.',
        ],
        'show_ui' => true,
        'menu_icon' => 'dashicons-email',
        'supports' => false,
        'rewrite' => false,
        'query_var' => false,
        'capability_type' => ENTRY,
        'map_meta_cap' => true,
        'capabilities' => ['create_posts' => 'do_not_allow'] + array_fill_keys($rights, READS_ENTRIES),
        'register_meta_box_cb' => static function (): void {
            add_meta_box(ENTRY, 'Message', static fn(WP_Post $entry) => print_entry($entry->ID), ENTRY);
        },
    ]);
});

add_filter('manage_' . ENTRY . '_posts_columns', static fn(array $columns): array => [
    'cb' => $columns['cb'] ?? '',
    'title' => 'From',
    'message' => 'Message',
    'date' => 'Date',
]);
add_action(
    'manage_' . ENTRY . '_posts_custom_column',
    static function (string $column, int $id): void {
        if ($column === 'message') {
            print_entry($id);
        }
    },
    10,
    2,
);

// WordPress would call the entries "Published", though no visitor can read them.
add_filter('views_edit-' . ENTRY, static fn(array $views): array => array_diff_key($views, ['publish' => true]));
add_filter(
    'post_date_column_status',
    static fn(string $status, WP_Post $post): string => $post->post_type === ENTRY ? '' : $status,
    10,
    2,
);

add_action('manage_posts_extra_tablenav', static function (string $side): void {
    if ($side === 'top' && get_current_screen()?->post_type === ENTRY) {
        $url = wp_nonce_url(admin_url('admin-post.php?action=trimsail_export'), ENTRY);
        printf('<div class="alignleft actions"><a class="button" href="%s">Export CSV</a></div>', esc_url($url));
    }
});

add_action('admin_post_trimsail_export', static function (): void {
    check_admin_referer(ENTRY);
    if (!current_user_can(READS_ENTRIES)) {
        wp_die('Only an editor can export entries.', 403);
    }
    header('Content-Type: text/csv; charset=utf-8');
    header('Content-Disposition: attachment; filename="form-entries.csv"');
    export_entries();
    exit();
});

/**
 * @param array<string> $fields
 * @param array<string, string> $files
 */
function store_entry(int $page, array $fields, array $files): bool
{
    $addresses = array_filter($fields, static fn(string $value): bool => is_email($value) !== false);
    $sender = array_values([...$addresses, ...array_filter($fields)])[0] ?? '';
    $title = is_published($page) ? wp_specialchars_decode(field_value($page, 'post_title')) : '';
    $lines = array_map(
        static fn(int|string $name, string $value): string => "{$name}: {$value}",
        array_keys($fields),
        $fields,
    );
    $entry = [
        'post_type' => ENTRY,
        'post_status' => 'publish',
        'post_title' => htmlspecialchars(mb_substr($sender, 0, 60)),
        'post_name' => wp_generate_uuid4(),
        // For the search in the list of entries.
        'post_content' => htmlspecialchars(implode("\n", $lines)),
        'meta_input' => [ENTRY_FIELDS => [
            'format' => Site::get()->format,
            'page' => $title,
            'fields' => $fields,
            'files' => array_map(strval(...), array_keys($files)),
        ]],
    ];
    $id = wp_insert_post(wp_slash($entry));
    if ($id === 0 || !store_files($id, $files)) {
        return false;
    }
    $subject = '[' . wp_specialchars_decode(get_bloginfo('name'), ENT_QUOTES) . "] New form entry: {$title}";
    $headers = ['Content-Type: text/plain; charset=utf-8'];
    if ($addresses !== []) {
        $headers[] = "Reply-To: {$sender}";
    }
    if (!wp_mail(form_recipient($page), $subject, implode("\n\n", $lines), $headers, $files)) {
        update_post_meta($id, NOT_MAILED, true);
    }
    return true;
}

/** @return array{page: string, fields: array<string>, files: list<string>} */
function read_entry(int $id): array
{
    /** @var list<array{page: string, fields: array<string>, files?: list<string>}> $stored */
    $stored = get_post_meta($id, ENTRY_FIELDS);
    return ($stored[0] ?? ['page' => '', 'fields' => []]) + ['files' => []];
}

function print_entry(int $id): void
{
    ['page' => $page, 'fields' => $fields] = read_entry($id);
    foreach ($fields as $name => $value) {
        // `esc_html` would show a typed `&amp;` as `&`.
        printf(
            '<p style="white-space: pre-wrap"><strong>%s:</strong> %s</p>',
            esc_textarea((string) $name),
            esc_textarea($value),
        );
    }
    print_file_links($id);
    $note = get_post_meta($id, NOT_MAILED) === [] ? '' : ' WordPress could not mail it; an SMTP plugin usually helps.';
    printf('<p class="description">%s</p>', esc_html(($page === '' ? '' : "Sent from {$page}.") . $note));
}

function export_entries(): void
{
    /** @var list<int> $ids */
    $ids = get_posts(['post_type' => ENTRY, 'numberposts' => -1, 'fields' => 'ids', 'order' => 'ASC']);
    $names = [];
    foreach ($ids as $id) {
        $names += array_fill_keys(array_keys(read_entry($id)['fields']), '');
        wp_cache_flush_runtime();
    }
    $output = new \SplFileObject('php://output', 'w');
    // Without the byte order mark Excel misreads UTF-8.
    $output->fwrite("\u{feff}" . csv_line(['Date', 'Page', ...array_keys($names)]));
    foreach ($ids as $id) {
        ['page' => $page, 'fields' => $fields] = read_entry($id);
        $output->fwrite(csv_line([
            field_value($id, 'post_date'),
            $page,
            ...array_values(array_replace($names, $fields)),
        ]));
        wp_cache_flush_runtime();
    }
}

/**
 * A spreadsheet runs a cell that starts like a formula, and in some languages starts a cell at any unquoted `;`.
 *
 * @param list<int|string> $cells
 */
function csv_line(array $cells): string
{
    $quote = static fn(int|string $cell): string => (
        '"'
        . str_replace('"', '""', (string) preg_replace('/^(?=\s*[=+\-@＝＋－＠]|[\t\r\n])/u', "'", (string) $cell))
        . '"'
    );
    return implode(',', array_map($quote, $cells)) . "\r\n";
}
