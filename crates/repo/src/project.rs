//! The projects of a repository, and what their frameworks do with images.

use std::collections::HashMap;

use crate::conventions::{self, ancestors, file_name};
use crate::tree::File;
use crate::{Tree, syntax};

/// Packages that resize any image of a project. Astro spares those in `public`.
const RESIZERS: [&str; 8] = [
    "next",
    "gatsby-plugin-sharp",
    "@nuxt/image",
    "@sveltejs/enhanced-img",
    "vite-imagetools",
    "@11ty/eleventy-img",
    "@docusaurus/plugin-ideal-image",
    "responsive-loader",
];
const NATIVE: [&str; 3] = ["react-native", "expo", "@nativescript/core"];

#[derive(Default)]
pub struct Project {
    pub is_native: bool,
    pub is_hugo: bool,
    /// The key of front matter that its generator makes the social card of, whichever theme it has.
    pub social_key: Option<&'static str>,
    is_astro: bool,
    has_resizer: bool,
    /// The start of an import, and the folder that it stands for.
    pub aliases: Vec<(String, String)>,
}

/// By their folders. The top is always one.
pub struct Projects(HashMap<String, Project>);

impl Projects {
    pub fn find(tree: &Tree, files: &[File]) -> Self {
        let mut projects = HashMap::from([(String::new(), Project::default())]);
        for file in files {
            let (folder, name) = (conventions::folder(&file.path), file_name(&file.path));
            let is_typescript =
                (name.starts_with("tsconfig") || name.starts_with("jsconfig")) && name.ends_with(".json");
            let is_settings = matches!(conventions::stem(name), "hugo" | "config")
                && matches!(conventions::extension(name).as_str(), "toml" | "yaml" | "yml" | "json");
            if !is_typescript
                && !is_settings
                && !matches!(name, "package.json" | "pubspec.yaml" | "mkdocs.yml" | "_config.yml")
            {
                continue;
            }
            // A file that cannot be read is reported when it is searched.
            let text = crate::reader::small_text(&tree.locate(file)).unwrap_or_default();
            let is_hugo = is_settings && (name.starts_with("hugo") || text.to_ascii_lowercase().contains("baseurl"));
            if is_settings && !is_hugo {
                continue;
            }
            let home = folder.strip_suffix("config/_default").map_or(folder, |home| home.trim_end_matches('/'));
            let project: &mut Project = projects.entry(home.to_owned()).or_default();
            let uses = |package: &&str| name == "package.json" && text.contains(&format!("\"{package}\":"));
            project.is_hugo |= is_hugo;
            if is_hugo {
                project.social_key = Some("images");
            } else if name == "_config.yml" || uses(&"@docusaurus/core") {
                project.social_key = Some("image");
            }
            project.is_native |= name == "pubspec.yaml" || NATIVE.iter().any(uses);
            project.is_astro |= uses(&"astro");
            project.has_resizer |= RESIZERS.iter().any(uses);
            if is_typescript {
                project.aliases.extend(aliases(&text, folder));
            }
        }
        Self(projects)
    }

    /// The projects that hold `path`, with their folders, from the nearest to the top.
    pub fn around<'a>(&'a self, path: &'a str) -> impl Iterator<Item = (&'a str, &'a Project)> {
        ancestors(path).filter_map(|folder| Some((folder, self.0.get(folder)?)))
    }

    pub fn nearest<'a>(&'a self, path: &'a str) -> (&'a str, &'a Project) {
        self.around(path).next().expect("the top is a project")
    }

    /// Whether a JavaScript framework makes other sizes from this image.
    pub fn resizes(&self, image: &str) -> bool {
        let is_public = image.split('/').any(|part| part == "public");
        self.around(image).any(|(_, project)| project.has_resizer || project.is_astro && !is_public)
    }

    /// Whether this is one of the files that Hugo's templates can process.
    pub fn is_hugo_resource(&self, image: &str) -> bool {
        self.around(image).any(|(_, project)| project.is_hugo) && !image.split('/').any(|part| part == "static")
    }
}

/// The `paths` of the tsconfig in `folder`.
fn aliases(text: &str, folder: &str) -> Vec<(String, String)> {
    let strings = syntax::json_strings(text);
    let base = strings.iter().find(|(keys, _)| keys == &["compilerOptions", "baseUrl"]).map_or(".", |(_, value)| value);
    let alias = |(keys, target): &(Vec<String>, String)| {
        let [_, table, name] = &keys[..] else { return None };
        let target = crate::resolve::join(folder, &format!("{base}/{}", target.strip_suffix('*')?))?;
        Some((name.strip_suffix('*').filter(|_| table == "paths")?.to_owned(), target))
    };
    strings.iter().filter_map(alias).collect()
}
