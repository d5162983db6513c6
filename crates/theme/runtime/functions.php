<?php

/**
 * The runtime of a theme made by trimsail.
 *
 * `site/` holds the source's styles, scripts and pictures. `content/` holds each page's shell, and the blocks
 * that are imported into the database once and edited there. `parts/`, `templates/` and `patterns/` are WordPress's own.
 */

declare(strict_types=1);

if (!defined('ABSPATH')) {
    exit();
}

require __DIR__ . '/php/content.php';
require __DIR__ . '/php/posts.php';
require __DIR__ . '/php/pictures.php';
require __DIR__ . '/php/links.php';
require __DIR__ . '/php/Import.php';
require __DIR__ . '/php/ImportList.php';
require __DIR__ . '/php/Item.php';
require __DIR__ . '/php/KnownMarkup.php';
require __DIR__ . '/php/Loop.php';
require __DIR__ . '/php/Matching.php';
require __DIR__ . '/php/Menu.php';
require __DIR__ . '/php/Merge.php';
require __DIR__ . '/php/Moves.php';
require __DIR__ . '/php/Shell.php';
require __DIR__ . '/php/Site.php';
require __DIR__ . '/php/Tree.php';

require __DIR__ . '/php/addresses.php';
require __DIR__ . '/php/admin.php';
require __DIR__ . '/php/blocks.php';
require __DIR__ . '/php/blog.php';
require __DIR__ . '/php/cards.php';
require __DIR__ . '/php/comparing.php';
require __DIR__ . '/php/conflicts.php';
require __DIR__ . '/php/editor.php';
require __DIR__ . '/php/entries.php';
require __DIR__ . '/php/error-pages.php';
require __DIR__ . '/php/fields.php';
require __DIR__ . '/php/filling.php';
require __DIR__ . '/php/form-settings.php';
require __DIR__ . '/php/forms.php';
require __DIR__ . '/php/front.php';
require __DIR__ . '/php/looks.php';
require __DIR__ . '/php/loops.php';
require __DIR__ . '/php/menus.php';
require __DIR__ . '/php/merging-siblings.php';
require __DIR__ . '/php/merging.php';
require __DIR__ . '/php/moving.php';
require __DIR__ . '/php/own.php';
require __DIR__ . '/php/pagers.php';
require __DIR__ . '/php/pairing.php';
require __DIR__ . '/php/parts.php';
require __DIR__ . '/php/receiving.php';
require __DIR__ . '/php/routes.php';
require __DIR__ . '/php/saving.php';
require __DIR__ . '/php/search-indexes.php';
require __DIR__ . '/php/setup.php';
require __DIR__ . '/php/social.php';
require __DIR__ . '/php/source.php';
require __DIR__ . '/php/styles.php';
require __DIR__ . '/php/succession.php';
require __DIR__ . '/php/terms.php';
require __DIR__ . '/php/updates.php';
require __DIR__ . '/php/uploads.php';
