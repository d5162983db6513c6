<?php

// Prints each merge that goes wrong. A word is a paragraph, and brackets are a group.

$paragraph = fn(array $word) => "<!-- wp:paragraph -->\n<p>" . strtr($word[0], '-', ' ') . "</p>\n<!-- /wp:paragraph -->";
$markup = fn(string $short) => strtr(preg_replace_callback('/[\w-]+/', $paragraph, $short), [
    '(' => '<!-- wp:group --><div>',
    ')' => '</div><!-- /wp:group -->',
    '[' => '<!-- wp:group --><section>',
    ']' => '</section><!-- /wp:group -->',
]);
$short = fn(string $markup) => preg_replace('/\s+/', ' ', strip_tags(strtr($markup, ['<div>' => '(', '</div>' => ')', '<section>' => '[', '</section>' => ']'])));
$hash = fn(string $markup) => Trimsail\Tree::hash_of(Trimsail\Tree::parse($markup));

foreach ([
    // Base, mine, theirs, the result, the number of conflicts, and the result if theirs wins those.
    ['a b c', 'A b c', 'a b C', 'A b C', 0],
    ['a b', 'a x b', 'a b y', 'a x b y', 0],
    ['a b', 'a x b', 'a x b', 'a x b', 0],
    ['a b c', 'a c', 'a b C', 'a C', 0],
    ['(a b) [c d]', '[c d] (a b)', '(a B) [c d]', '[c d] (a B)', 0],
    ['(a b) [c d]', '(a B) [c d]', '[c d] (a b)', '[c d] (a B)', 0],
    ['a a a', 'a x a', 'a a y', 'a x y', 0],
    ['(a b)', '(a B)', '[(a b) c]', '[(a B) c]', 0],
    ['(a b) (c d)', '(a b)', '[(a b) (c d)]', '[(a b)]', 0],
    ['a b', 'a x', 'a y', 'a x', 1],
    ['a b c', 'a B c', 'a c', 'a B c', 1],
    ['a b c', 'a c', 'a B c', 'a c', 1, 'a B c'],
    // Both sides change the order.
    ['a b c d', 'b a c d', 'a b d c', 'b a d c', 0],
    ['a b c', 'c a b', 'c a b x', 'c a b x', 0],
    ['a b c', 'b a c', 'a c b', 'b a c', 1, 'a c b'],
    ['a b c d', 'b x a c d', 'b c d a y', 'b x a y c d', 1, 'b x c d a y'],
    // One side groups, ungroups, or moves a block to another group.
    ['a b c', '[a b] c', 'a B c', '[a B] c', 0],
    ['a b c', '[a b] c', 'a c', '[a] c', 0],
    ['a b c', 'a [b] c', 'a x b y c', 'a x [b] y c', 0],
    ['a a b', '[a a] b', 'a A b', '[a A] b', 0],
    ['(a b)', '((a b) c)', '(a B d)', '((a B d) c)', 0],
    ['(a b) c', 'a b c', '(a B) c', 'a B c', 0],
    ['(a b) c', 'a b c', '(a b x) c', 'a b c', 1, '(x) a b c'],
    ['(a b) [c]', '(a) [c b]', '(a B) [c]', '(a) [c B]', 0],
    ['a fresh-rye-loaf', '[a fresh-rye-bun]', 'a fresh-rye-roll', '[a fresh-rye-bun]', 1, '[a fresh-rye-roll]'],
    ['a fresh-rye-loaf', '[a fresh-rye-loaf]', '[a fresh-rye-roll]', '[a fresh-rye-roll]', 0],
    ['a b', '[a b]', '(a b)', '[a b]', 1, '(a b)'],
    // They move a block that I edited into a group that I deleted.
    ['[a] fresh-rye-loaf', 'fresh-rye-bun', '[a fresh-rye-loaf]', 'fresh-rye-bun', 1, '[a fresh-rye-bun]'],
] as $case) {
    [$base, $mine, $theirs, $result, $conflicts] = $case;
    $merge = new Trimsail\Merge();
    $merged = $merge->markup($markup($base), $markup($mine), $markup($theirs));
    $taken = (new Trimsail\Merge(true))->markup($markup($base), $markup($mine), $markup($theirs));
    $is_right = $hash($merged) === $hash($markup($result)) && count($merge->conflicts) === $conflicts;
    if (!$is_right || isset($case[5]) && $hash($taken) !== $hash($markup($case[5]))) {
        echo "{$base} | {$mine} | {$theirs}: ", $short($merged), ' | ', count($merge->conflicts), ' | ', $short($taken), "\n";
    }
}

// Indenting code is an edit.
$code = fn(string $text) => "<!-- wp:code --><pre><code>if a:\n{$text}</code></pre><!-- /wp:code -->";
foreach ([$code('b') . $markup('c'), $code('c')] as $theirs) {
    if (!str_contains((new Trimsail\Merge())->markup($code('b'), $code('  b'), $theirs), '  b')) {
        echo "The indentation is lost to {$theirs}\n";
    }
}

// With one side unchanged, the result is the other.
mt_srand(1);
$random = function (int $depth = 0) use (&$random): string {
    $block = fn() => $depth < 2 && mt_rand(0, 3) === 0 ? '(' . $random($depth + 1) . ')' : chr(mt_rand(97, 101));
    return implode(' ', array_map($block, range(0, mt_rand(0, 4))));
};
for ($turn = 0; $turn < 100; $turn++) {
    [$base, $changed] = [$random(), $random()];
    foreach ([[$base, $changed], [$changed, $base]] as [$mine, $theirs]) {
        if ($hash((new Trimsail\Merge())->markup($markup($base), $markup($mine), $markup($theirs))) !== $hash($markup($changed))) {
            echo "{$base} | {$mine} | {$theirs}\n";
        }
    }
}

// Whatever the two sides do to the structure, an edit of mine is never lost, and no block that I kept is doubled.
$shuffled = function (array $words): string {
    array_splice($words, mt_rand(0, 5), 0, array_splice($words, mt_rand(0, 5), 1));
    $start = mt_rand(0, 5);
    $end = mt_rand($start, 5);
    [$open, $close] = [['', ''], ['(', ')'], ['[', ']']][mt_rand(0, 2)];
    $words[$start] = $open . $words[$start];
    $words[$end] .= $close;
    return implode(' ', $words);
};
for ($turn = 0; $turn < 300; $turn++) {
    $words = ['a', 'b', 'c', 'd', 'fresh-rye-loaf', 'old-oat-cake'];
    [$base, $mine, $theirs] = [$shuffled($words), strtr($shuffled($words), ['loaf' => 'bun']), strtr($shuffled($words), ['cake' => 'pie'])];
    $merged = $short((new Trimsail\Merge())->markup($markup($base), $markup($mine), $markup($theirs)));
    $counts = array_count_values(str_word_count($merged, 1));
    if (array_diff(['a', 'b', 'c', 'd', 'bun', 'oat'], array_keys($counts)) !== [] || max($counts) > 1) {
        echo "{$base} | {$mine} | {$theirs}: {$merged}\n";
    }
}

Trimsail\render_blocks_as_source();
render_block(['blockName' => 'core/site-title', 'attrs' => []]);
