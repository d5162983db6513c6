//! The JSON files that a site's own search reads. They hold the text of its pages, so a copy would go on showing what
//! the owner has deleted. `runtime/php/search-indexes.php` serves them instead, with what is published at the time.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Map, Value};
use trimsail_base::Result;

use crate::folder::Lookup;
use crate::naming::key;
use crate::paths::{extension, file_name};
use crate::references::Base;
use crate::site::Site;

/// What Hugo, Jekyll, Eleventy, MkDocs and JSON Feed call a record's address and its text.
const URL_FIELDS: &[&str] = &["permalink", "url", "uri", "href", "link", "location", "relpermalink"];
const TEXT_FIELDS: &[&str] =
    &["content", "contents", "body", "text", "summary", "description", "excerpt", "content_html", "content_text"];
/// Indexes without "search" in their path. Any other list of pages may be a script's own data, such as a price list.
const FILE_NAMES: &[&str] = &["index.json", "feed.json", "posts.json"];

#[derive(Serialize)]
pub struct SearchIndex {
    /// The member of the file's object that holds the records, unless the file is nothing but its records.
    member: Option<String>,
    /// That object's other members.
    around: Map<String, Value>,
    /// Whether the records are the values of an object, and not a list.
    is_map: bool,
    url_field: &'static str,
    text_fields: &'static [&'static str],
    /// The same list or object, with each record as a pair: the key of its page, or `""`, and the record.
    records: Value,
}

/// The indexes by their paths. `pages` are the paths of the pages that WordPress gets.
pub fn find(site: &Site, pages: &BTreeSet<&str>) -> Result<BTreeMap<String, SearchIndex>> {
    let slug = site.slug();
    let page_key = |url: &str| {
        let url = if url.is_empty() { "/" } else { url };
        match site.folder.follow(&Base::of_file(""), url) {
            Some((Lookup::Found(path), _)) if pages.contains(path.as_str()) => Some(key(&slug, &path)),
            _ => None,
        }
    };
    let mut found = BTreeMap::new();
    for path in site.files.keys().filter(|path| has_index_name(path)) {
        let Ok(json) = serde_json::from_slice(&site.folder.read(path)?) else { continue };
        if let Some(index) = SearchIndex::of_file(json, &page_key) {
            found.insert(path.clone(), index);
        }
    }
    Ok(found)
}

fn has_index_name(path: &str) -> bool {
    extension(path) == "json" && (path.to_lowercase().contains("search") || FILE_NAMES.contains(&file_name(path)))
}

impl SearchIndex {
    fn of_file(json: Value, page_key: &dyn Fn(&str) -> Option<String>) -> Option<Self> {
        if let Some(index) = Self::of_records(&json, page_key) {
            return Some(index);
        }
        let Value::Object(mut around) = json else { return None };
        let (member, index) =
            around.iter().find_map(|(name, value)| Some((name.clone(), Self::of_records(value, page_key)?)))?;
        around.remove(&member);
        Some(Self { member: Some(member), around, ..index })
    }

    /// Gives nothing unless these are records with text, and some of them lead to a page.
    fn of_records(json: &Value, page_key: &dyn Fn(&str) -> Option<String>) -> Option<Self> {
        let mut records = json.clone();
        let list: Vec<&mut Value> = match &mut records {
            Value::Array(list) => list.iter_mut().collect(),
            Value::Object(map) => map.values_mut().collect(),
            _ => return None,
        };
        let has_text = list.iter().any(|record| TEXT_FIELDS.iter().any(|field| record[field].is_string()));
        if !has_text || !list.iter().all(|record| record.is_object()) {
            return None;
        }
        let key_of = |record: &Value, field: &str| record[field].as_str().and_then(page_key);
        let url_field = URL_FIELDS.iter().find(|field| list.iter().any(|record| key_of(record, field).is_some()))?;
        for record in list {
            let key = key_of(record, url_field).unwrap_or_default();
            *record = Value::Array(vec![key.into(), record.take()]);
        }
        Some(Self {
            member: None,
            around: Map::new(),
            is_map: json.is_object(),
            url_field,
            text_fields: TEXT_FIELDS,
            records,
        })
    }
}
