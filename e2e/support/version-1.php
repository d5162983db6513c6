<?php

// Leaves WordPress as version 1 of the theme "club" left it, after the owner changed "Old words" on the front page.

$tight = '"metadata":{"spaceBefore":"","spaceAfter":""}';
$content = fn(string $title, string $rest) => <<<HTML
    <!-- wp:group {"tagName":"main",$tight} -->
    <main class="wp-block-group"><!-- wp:heading {"level":1,$tight} -->
    <h1 class="wp-block-heading">$title</h1>
    <!-- /wp:heading -->

    $rest</main>
    <!-- /wp:group -->

    <!-- wp:trimsail/text {{$tight}} -->
    <footer>Ours</footer>
    <!-- /wp:trimsail/text -->
    HTML;
$paragraph = fn(string $text) => "<!-- wp:paragraph {{$tight}} -->\n<p>$text</p>\n<!-- /wp:paragraph -->";
$words = <<<HTML
    <!-- wp:trimsail/element {{$tight}} -->
    <p><!-- wp:trimsail/element {{$tight}} -->
    <i class="flag"></i>
    <!-- /wp:trimsail/element -->

    <!-- wp:trimsail/text {"bare":true,"metadata":{"spaceBefore":" ","spaceAfter":""}} -->
    Old words
    <!-- /wp:trimsail/text --></p>
    <!-- /wp:trimsail/element -->
    HTML;

$import = fn(string $key, string $title, string $content, int $parent = 0) => wp_insert_post([
    'post_type' => 'page',
    'post_status' => 'publish',
    'post_title' => $title,
    'post_content' => str_replace('Old words', 'My words', $content),
    'post_parent' => $parent,
    'meta_input' => [
        '_trimsail_key' => $key,
        '_trimsail_hashes' => ['post_title' => hash('sha256', $title), 'post_content' => hash('sha256', $content)],
        '_wp_page_template' => 'imported',
    ],
]);
$home = $import('98e4abd882ab719c', 'Home', $content('Home', $words));
$blog = $import('3ce08dc7287c1b30', 'Blog', $content('Blog', $paragraph('Nothing yet')));
$import('4cfea7fa140592c3', 'Race', $content('Race', $paragraph('May 1, 2024')), $blog);

$state = ['build' => '0123456789ab', 'done' => 7, 'total' => 7, 'takes_over' => false, 'error' => ''];
update_option('trimsail_import_club', ['format' => 1, 'state' => $state]);
update_option('show_on_front', 'page');
update_option('page_on_front', $home);
update_option('permalink_structure', '/%postname%/');
