<?php

// WordPress's rewrite rule for PHP's built-in server: below WordPress's folder, what is not a file goes to index.php.

$folder = (string) getenv('WORDPRESS_FOLDER');
$path = rawurldecode(strtok($_SERVER['REQUEST_URI'], '?'));
$file = $_SERVER['DOCUMENT_ROOT'] . $path;
if (is_file($file) || is_file("{$file}/index.php") || !str_starts_with($path, "{$folder}/")) {
    return false;
}
$_SERVER['PHP_SELF'] = $_SERVER['SCRIPT_NAME'] = "{$folder}/index.php";
$_SERVER['SCRIPT_FILENAME'] = $_SERVER['DOCUMENT_ROOT'] . $_SERVER['SCRIPT_NAME'];
unset($folder, $path, $file, $_SERVER['PATH_INFO']);
require $_SERVER['SCRIPT_FILENAME'];
