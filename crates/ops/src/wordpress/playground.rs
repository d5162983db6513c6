//! WordPress Playground, which runs WordPress in the visitor's browser and fetches the theme from a URL.

use std::time::Duration;

use serde_json::{Value, json};
use trimsail_web::Url;

pub const ORIGIN: &str = "https://playground.wordpress.net";
/// Of a preview link.
pub const LIFETIME: Duration = Duration::from_mins(10);

pub fn link(blueprint_url: &str) -> String {
    Url::parse_with_params(ORIGIN, [("blueprint-url", blueprint_url)]).expect("the constant is a URL").into()
}

/// The steps that install and show the theme at `theme_url`.
pub fn blueprint(theme_url: &str) -> Value {
    let theme = json!({ "resource": "url", "url": theme_url });
    let install = json!({ "step": "installTheme", "themeData": theme, "options": { "activate": true } });
    json!({ "landingPage": "/", "login": true, "steps": [install] })
}
