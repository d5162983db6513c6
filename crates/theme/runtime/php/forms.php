<?php

// Points the forms that the converter marked with `data-trimsail-form` at WordPress.

declare(strict_types=1);

namespace Trimsail;

use WP_HTML_Tag_Processor;

/** The query parameter of a form's address. Its value is the page that shows the form. */
const FORM = 'trimsail-form';

/** A field that people never see. Programs fill it in, or leave it out because it stands outside the form. */
const TRAP = 'trimsail-homepage';

/** Points the forms at WordPress. Their hidden fields go to the end of the page, where they disturb no selector. */
function connect_forms(string $html): string
{
    if (!str_contains($html, 'data-trimsail-form')) {
        return $html;
    }
    $rules = form_rules($html);
    $tags = new WP_HTML_Tag_Processor($html);
    while ($tags->next_tag()) {
        $purpose = attribute_value($tags, 'data-trimsail-form');
        if ($purpose === '') {
            continue;
        }
        $own_rules = array_shift($rules) ?? [];
        $action = (string) $tags->get_attribute('action');
        // The owner may have given the form an endpoint since.
        if (preg_match('~^(https?:)?//|^mailto:~', $action) === 1 && !str_starts_with($action, home_url('/'))) {
            $tags->remove_attribute('data-trimsail-form');
        } elseif ($purpose === 'search') {
            $tags->set_attribute('action', home_url('/'));
            $tags->set_attribute('method', 'get');
        } elseif (str_starts_with($purpose, 'entries')) {
            $had_program = !in_array($action, ['', '#', '#!'], strict: true);
            $tags->set_attribute('data-trimsail-form', $had_program ? 'entries-only' : $purpose);
            connect_for_entries($tags, $own_rules);
        }
    }
    return $tags->get_updated_html();
}

/**
 * For each marked form, the fields that a visitor fills in, and those that are preset or required, as they are now.
 *
 * @return list<array<string, list<string>>>
 */
function form_rules(string $html): array
{
    $forms = [];
    $open = null;
    $tags = new WP_HTML_Tag_Processor($html);
    while ($tags->next_tag(['tag_closers' => 'visit'])) {
        if (attribute_value($tags, 'data-trimsail-form') !== '') {
            $forms[] = [];
            $open = $tags->get_tag() === 'FORM' ? count($forms) - 1 : null;
        } elseif ($tags->get_tag() === 'FORM') {
            $open = null;
        }
        $name = attribute_value($tags, 'name');
        if ($open === null || $name === '') {
            continue;
        }
        foreach (rules_of_field($tags) as $rule) {
            $forms[$open][$rule][] = received_name($name);
        }
    }
    return array_values($forms);
}

/** @return list<string> */
function rules_of_field(WP_HTML_Tag_Processor $field): array
{
    $type = strtolower(attribute_value($field, 'type'));
    $is_chosen = in_array($type, ['hidden', 'checkbox', 'range', 'file', 'submit', 'button'], strict: true);
    return array_keys(array_filter([
        'typed' => $field->get_tag() === 'TEXTAREA' || $field->get_tag() === 'INPUT' && !$is_chosen,
        'preset' => $type === 'radio' && $field->get_attribute('checked') !== null,
        'required' =>
            $field->get_attribute('required') !== null
                && $field->get_attribute('disabled') === null
                && $field->get_attribute('form') === null,
    ]));
}

/** @param array<string, list<string>> $rules */
function connect_for_entries(WP_HTML_Tag_Processor $form, array $rules): void
{
    $id = (string) $form->get_attribute('id');
    $id = $id === '' ? wp_unique_prefixed_id('trimsail-form-') : $id;
    $form->set_attribute('id', $id);
    $query = [FORM => is_singular() ? get_queried_object_id() : 0];
    foreach ($rules as $rule => $names) {
        // PHP decodes the list once, and a comma in a name has to outlast that.
        $query["trimsail-{$rule}"] = rawurlencode(implode(',', array_map(rawurlencode(...), array_unique($names))));
    }
    $form->set_attribute('action', add_query_arg($query, home_url('/')));
    $form->set_attribute('method', 'post');
    $form->set_attribute('enctype', 'multipart/form-data');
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
