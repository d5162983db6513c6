<?php

// Receives the forms that the converter marked with `data-trimsail-form`.

declare(strict_types=1);

namespace Trimsail;

use WP_HTML_Tag_Processor;

/** The query parameter of a form's address. Its value is the page that shows the form. */
const FORM = 'trimsail-form';

/** A field that people never see. Programs fill it in, or leave it out because it stands outside the form. */
const TRAP = 'trimsail-homepage';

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

/** Points the forms at WordPress. Their hidden fields go to the end of the page, where they disturb no selector. */
function connect_forms(string $html): string
{
    if (!str_contains($html, 'data-trimsail-form')) {
        return $html;
    }
    $tags = new WP_HTML_Tag_Processor($html);
    while ($tags->next_tag(['tag_name' => 'form'])) {
        $purpose = $tags->get_attribute('data-trimsail-form');
        $action = (string) $tags->get_attribute('action');
        // The owner may have given the form an endpoint since.
        if (preg_match('~^(https?:)?//|^mailto:~', $action) === 1 && !str_starts_with($action, home_url('/'))) {
            $tags->remove_attribute('data-trimsail-form');
        } elseif ($purpose === 'search') {
            $tags->set_attribute('action', home_url('/'));
            $tags->set_attribute('method', 'get');
        } elseif ($purpose === 'entries') {
            connect_for_entries($tags, had_program: !in_array($action, ['', '#', '#!'], strict: true));
        }
    }
    return $tags->get_updated_html();
}

function connect_for_entries(WP_HTML_Tag_Processor $form, bool $had_program): void
{
    $id = (string) $form->get_attribute('id');
    $id = $id === '' ? wp_unique_prefixed_id('trimsail-form-') : $id;
    $form->set_attribute('id', $id);
    $form->set_attribute('action', home_url('/?' . FORM . '=' . (is_singular() ? get_queried_object_id() : 0)));
    $form->set_attribute('method', 'post');
    $form->set_attribute('data-trimsail-form', $had_program ? 'entries-only' : 'entries');
    $form->remove_attribute('enctype');
    wp_enqueue_script('trimsail-forms', get_parent_theme_file_uri('js/forms.js'), [], Site::get()->build, [
        'strategy' => 'defer',
    ]);
    add_action('wp_footer', static function () use ($id): void {
        printf(
            '<div hidden data-trimsail-trap><input form="%1$s" name="%2$s" autocomplete="off"><input form="%1$s" type="hidden" name="trimsail-token" value="%3$s"></div>',
            esc_attr($id),
            esc_attr(TRAP),
            esc_attr(wp_create_nonce(FORM)),
        );
    });
}

/** @return array{int, string} The status, and what to tell the visitor. */
function receive_form(int $page): array
{
    $thanks = [200, (string) apply_filters('trimsail_form_thanks', 'Thank you. Your message has been sent.', $page)];
    if (wp_verify_nonce(sanitize_key((string) filter_input(INPUT_POST, 'trimsail-token')), FORM) === false) {
        return [403, 'This page has expired. Please load it again and send your message once more.'];
    }
    // An entry keeps what was typed, tags and all. It is escaped wherever it is shown.
    $posted = wp_unslash($_POST);
    if (($posted[TRAP] ?? null) !== '') {
        return $thanks;
    }
    $fields = flat_fields(array_diff_key($posted, [TRAP => true, 'trimsail-token' => true]));
    if (trim(implode('', $fields)) === '') {
        return [400, 'Please fill in the form first.'];
    }
    if (
        count($fields) > MAX_FIELDS
        || strlen(implode('', [...array_keys($fields), ...array_values($fields)])) > MAX_ENTRY_BYTES
    ) {
        return [413, 'The message is too long. Please shorten it.'];
    }
    if (!is_within_rate()) {
        return [429, 'You have sent several messages just now. Please wait ten minutes.'];
    }
    return store_entry($page, $fields) ? $thanks : [500, 'The message could not be saved. Please try again later.'];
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
