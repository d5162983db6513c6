//! The files that are the same in every theme.

macro_rules! embed {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../runtime/", $path))),)*] };
}

pub const FILES: &[(&str, &str)] = embed![
    "css/admin-bar.css",
    "css/canvas.css",
    "functions.php",
    "js/blocks.js",
    "js/canvas.js",
    "js/paths.js",
    "php/Import.php",
    "php/Shell.php",
    "php/Site.php",
    "php/admin.php",
    "php/blocks.php",
    "php/content.php",
    "php/document.php",
    "php/editor.php",
    "php/front.php",
    "php/links.php",
    "php/posts.php",
    "php/routes.php",
    "php/setup.php",
    "templates/404.html",
    "templates/imported.html",
    "templates/index.html",
    "templates/singular.html",
    "theme.json",
];
