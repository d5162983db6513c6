//! Pages that only send the visitor on, such as Hugo's aliases, become redirects.

use std::collections::BTreeMap;

use super::Draft;

/// "Redirecting to …" and a link.
const MAX_TEXT_BYTES: usize = 300;

pub fn recognise(pages: &mut [Draft]) {
    for page in pages.iter_mut().filter(|page| !page.is_front && !page.is_404()) {
        let Some(target) = &page.shell.refresh else { continue };
        let leads_elsewhere = target.contains("//") && !target.contains(&page.key);
        if leads_elsewhere && page.body.text().len() <= MAX_TEXT_BYTES && !page.body.has(|image| image.name == "img") {
            page.leads_to = Some(target.clone());
        }
    }
}

/// Takes the pages that lead elsewhere out, and gives where each one's path leads.
pub fn take(pages: &mut Vec<Draft>) -> BTreeMap<String, String> {
    pages.extract_if(.., |page| page.leads_to.is_some()).filter_map(|page| Some((page.path, page.leads_to?))).collect()
}
