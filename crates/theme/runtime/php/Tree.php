<?php

declare(strict_types=1);

namespace Trimsail;

/** A block with those inside it. Two trees have one hash if they differ only in how the editor happens to save them. */
final class Tree
{
    public readonly string $hash;

    /**
     * @param array<mixed> $settings The block's attributes, without those that have their default.
     * @param array{string, string, string} $html Its start tag, what follows that, and what comes after the inner blocks.
     * @param list<Tree> $inner
     */
    public function __construct(
        public readonly ?string $name,
        public readonly array $settings,
        public readonly array $html,
        public readonly array $inner,
    ) {
        $this->hash = md5($this->own_hash() . self::hash_of($inner));
    }

    /** @return list<Tree> */
    public static function parse(string $markup): array
    {
        return self::of_blocks(parse_blocks($markup));
    }

    /**
     * @param array<mixed> $blocks
     * @return list<Tree>
     */
    public static function of_blocks(array $blocks): array
    {
        $trees = [];
        /** @var array{blockName: ?string, attrs: ?array<mixed>, innerBlocks: array<mixed>, innerHTML: string, innerContent?: list<?string>} $block */
        foreach ($blocks as $block) {
            if ($block['blockName'] !== null || trim($block['innerHTML']) !== '') {
                [$html, $inner] = split_block($block['innerContent'] ?? [], $block['innerBlocks']);
                $settings = without_defaults($block['blockName'], $block['attrs'] ?? []);
                $trees[] = new self($block['blockName'], $settings, $html, self::of_blocks($inner));
            }
        }
        return $trees;
    }

    /** @param list<Tree> $trees */
    public static function markup(array $trees): string
    {
        return implode("\n\n", array_map(static fn(Tree $tree): string => $tree->to_markup(), $trees));
    }

    /** @param list<Tree> $trees */
    public static function hash_of(array $trees): string
    {
        return implode('', array_column($trees, 'hash'));
    }

    /**
     * @param list<Tree> $trees
     * @return list<Tree> These and all inside them.
     */
    public static function flatten(array $trees): array
    {
        return array_merge($trees, ...array_map(static fn(Tree $tree): array => self::flatten($tree->inner), $trees));
    }

    /** The hash without the inner blocks. */
    public function own_hash(): string
    {
        return md5(serialize([
            $this->name,
            canonical_value($this->settings),
            canonical_html(implode('', $this->html)),
        ]));
    }

    /** @param list<Tree> $inner */
    public function with(array $inner): self
    {
        return new self($this->name, $this->settings, $this->html, $inner);
    }

    private function to_markup(): string
    {
        $content = $this->html[0] . $this->html[1] . self::markup($this->inner) . $this->html[2];
        return get_comment_delimited_block_content($this->name, $this->settings, $content);
    }
}
