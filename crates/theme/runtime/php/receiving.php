<?php

// Checks what a visitor sent with a form, and answers.

declare(strict_types=1);

namespace Trimsail;

/** A field that `js/forms.js` adds: the names of the required fields that the visitor could see, as JSON. */
const SHOWN = 'trimsail-shown';

const MAX_FIELDS = 200;

const MAX_ENTRY_BYTES = 100_000;

add_action('wp_loaded', static function (): void {
    $page = filter_input(INPUT_GET, FORM, FILTER_VALIDATE_INT);
    if (!is_int($page)) {
        return;
    }
    nocache_headers();
    if (sanitize_key(wp_unslash($_SERVER['REQUEST_METHOD'] ?? '')) !== 'post') {
        wp_send_json(['token' => wp_create_nonce(FORM)]);
    }
    [$status, $message] = receive_form($page);
    if (wp_is_json_request()) {
        wp_send_json(['message' => $message], $status);
    }
    wp_die(esc_html($message), esc_html(get_bloginfo('name')), [
        'response' => $status,
        'link_url' => esc_url(home_url("/?page_id={$page}")),
        'link_text' => 'Back to the site',
    ]);
});

/** @return array{int, string} The status, and what to tell the visitor. */
function receive_form(int $page): array
{
    $thanks = [200, form_thanks($page)];
    $too_large = [413, 'The files are too large. Please send smaller ones.'];
    // PHP drops the whole of a request that is over its limit.
    if (filter_input_array(INPUT_POST) === null && absint($_SERVER['CONTENT_LENGTH'] ?? 0) > 0) {
        return $too_large;
    }
    if (wp_verify_nonce(sanitize_key((string) filter_input(INPUT_POST, 'trimsail-token')), FORM) === false) {
        return [403, 'This page has expired. Please load it again and send your message once more.'];
    }
    // An entry keeps what was typed, tags and all. It is escaped wherever it is shown.
    $posted = wp_unslash($_POST);
    if (($posted[TRAP] ?? null) !== '') {
        return $thanks;
    }
    $fields = flat_fields(array_diff_key($posted, [TRAP => true, 'trimsail-token' => true, SHOWN => true]));
    $files = uploaded_files();
    if ($files === null) {
        return $too_large;
    }
    $fault = fault_in($fields, has_files: $files !== []);
    if ($fault !== null) {
        return $fault;
    }
    if (!is_within_rate()) {
        return [429, 'You have sent several messages just now. Please wait ten minutes.'];
    }
    if (!store_entry($page, $fields, $files)) {
        return [500, 'The message could not be saved. Please try again later.'];
    }
    return $thanks;
}

/**
 * @param array<string> $fields
 * @return null|array{int, string}
 */
function fault_in(array $fields, bool $has_files): ?array
{
    $filled = array_keys(array_diff(array_map(trim(...), $fields), ['']));
    // A list, a switch or a preset radio button has a value even in a form that nobody has touched.
    $typed = names_with_rule('typed') === []
        ? $filled
        : array_diff(names_with_rule('typed'), names_with_rule('preset'));
    $missing = array_diff(required_names(), $filled, names_of_uploads());
    $bytes = strlen(implode('', [...array_keys($fields), ...array_values($fields)]));
    return match (true) {
        array_intersect($filled, $typed) === [] && !$has_files => [400, 'Please fill in the form first.'],
        $missing !== [] => [400, 'Please fill in: ' . strtr(implode(', ', $missing), '_', ' ') . '.'],
        count($fields) > MAX_FIELDS || $bytes > MAX_ENTRY_BYTES => [413, 'The message is too long. Please shorten it.'],
        default => null,
    };
}

/** @return list<string> The fields that the form's address lists under `$rule`. */
function names_with_rule(string $rule): array
{
    $list = (string) filter_input(INPUT_GET, "trimsail-{$rule}");
    return $list === '' ? [] : array_map(rawurldecode(...), explode(',', $list));
}

/** @return array<string> A field that the page had hidden cannot be filled in, so it is not among them. */
function required_names(): array
{
    /** @var mixed $shown */
    $shown = json_decode((string) filter_input(INPUT_POST, SHOWN));
    if (!is_array($shown)) {
        return names_with_rule('required');
    }
    return array_intersect(
        names_with_rule('required'),
        array_map(received_name(...), array_filter($shown, is_string(...))),
    );
}

/** The name that a field has in an entry. PHP rewrites dots and spaces, and reads brackets as an array. */
function received_name(string $name): string
{
    $parsed = [];
    parse_str(rawurlencode($name) . '=', $parsed);
    return (string) array_key_first(flat_fields($parsed));
}

/**
 * @param array<mixed> $posted
 * @return array<string>
 */
function flat_fields(array $posted, string $group = ''): array
{
    $fields = [];
    /** @var string|array<mixed> $value */
    foreach ($posted as $name => $value) {
        $name = wp_scrub_utf8(trim("{$group} {$name}"));
        if (is_array($value) && !array_is_list($value)) {
            $fields += flat_fields($value, $name);
        } else {
            $fields[$name] = is_array($value) ? implode(', ', flat_fields($value)) : wp_scrub_utf8($value);
        }
    }
    return $fields;
}

/** Counts an entry against its sender's address, of which only a hash is kept. */
function is_within_rate(): bool
{
    $address = (string) apply_filters(
        'trimsail_form_sender',
        sanitize_text_field(wp_unslash($_SERVER['REMOTE_ADDR'] ?? '')),
    );
    $name = 'trimsail_sent_' . wp_hash($address);
    $sent = (int) get_transient($name);
    if ($sent >= (int) apply_filters('trimsail_form_limit', 5)) {
        return false;
    }
    set_transient($name, $sent + 1, 10 * 60);
    return true;
}
