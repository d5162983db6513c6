<?php

declare(strict_types=1);

namespace Trimsail;

use WP_HTML_Tag_Processor;

/** Markup that is already on the site. */
final class KnownMarkup
{
    /** @var array<string, true> The whole content of each Custom HTML block. */
    public array $pieces = [];

    /** @var array<string, true> The strings in blocks' attributes. */
    public array $strings = [];

    /** @var array<string, array<string, array<string, true>>> The values that each attribute of each tag has had. */
    public array $tags = [];

    public function learn(string $content): void
    {
        each_block(parse_blocks($content), function (array $block): array {
            array_walk_recursive($block['attrs'], function (mixed $value): void {
                if (is_string($value)) {
                    $this->strings[$value] = true;
                }
            });
            if ($block['blockName'] === 'core/html' && $block['innerBlocks'] === []) {
                $this->pieces[trim($block['innerHTML'])] = true;
            }
            return $block;
        });
        $tags = new WP_HTML_Tag_Processor($content);
        while ($tags->next_tag()) {
            $tag = strtolower((string) $tags->get_tag());
            $this->tags[$tag] ??= [];
            foreach ($tags->get_attribute_names_with_prefix('') ?? [] as $name) {
                $this->tags[$tag][$name][attribute_value($tags, $name)] = true;
            }
        }
    }
}
