//! The operator's plans file. `docs/hub.md` describes each field.

use std::collections::BTreeMap;

use serde::Deserialize;
use trimsail_api::wire::{ImageLimits, Interval};
use trimsail_base::{Error, Result};

const FORMAT: u32 = 1;
/// The converter takes no larger site.
const MAX_UPLOAD_MB: u64 = 2048;

pub const BUILT_IN: &str = r#"
version = 1
default_plan = "unlimited"
[plans.unlimited]
"#;

/// The plan of guests. If the file has no such plan, the hub takes no guests.
pub const GUEST: &str = "guest";
/// An account that has bought a pack has this plan in place of the default, if the file has it.
pub const PAYG: &str = "payg";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlansFile {
    version: u32,
    pub default_plan: String,
    #[serde(default)]
    pub open_sign_up: bool,
    #[serde(default = "usd")]
    pub currency: String,
    /// The price of unlocking one theme.
    pub starter_price: Option<u32>,
    #[serde(default)]
    pub packs: Vec<Pack>,
    plans: BTreeMap<String, AccountPlan>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pack {
    pub credits: u32,
    pub price: u32,
}

/// What an account on one plan may do. A limit that is left out does not apply.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct AccountPlan {
    #[serde(skip)]
    pub name: String,
    /// How many themes can be downloaded in each calendar month.
    pub themes: Option<u32>,
    /// Themes that can only be previewed, once nothing else is left.
    pub previews: u32,
    pub active_jobs: Option<u32>,
    max_upload_mb: Option<u64>,
    pub uploads_per_hour: Option<u32>,
    max_files_per_run: Option<u32>,
    concurrent_workers: Option<u32>,
    runs_per_minute: Option<u32>,
    cooldown_seconds: Option<u32>,
    pub prices: BTreeMap<Interval, u32>,
}

fn usd() -> String {
    "usd".to_owned()
}

impl PlansFile {
    pub fn parse(text: &str) -> Result<Self> {
        let refuse = |why: &str| Error::invalid_argument(format!("the plans file is unusable: {why}"));
        let mut file: Self = toml::from_str(text).map_err(|cause| {
            let line = cause.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            refuse(&format!("line {line}: {}", cause.message()))
        })?;
        file.plans.iter_mut().for_each(|(name, plan)| plan.name.clone_from(name));
        if let Some(fault) = file.fault() {
            return Err(refuse(&fault));
        }
        let default = file.default().clone();
        if let Some(payg) = file.plans.get_mut(PAYG) {
            *payg = payg.on_top_of(default);
        }
        Ok(file)
    }

    /// The first mistake in the file, if it has one.
    fn fault(&self) -> Option<String> {
        let fault = if self.version != FORMAT {
            "version must be 1"
        } else if !self.plans.contains_key(&self.default_plan) {
            "default_plan must name one of its plans"
        } else if self.currency.len() != 3 {
            "currency must be a code of three letters"
        } else if self.packs.iter().any(|pack| pack.credits == 0) {
            "a pack must hold at least one credit"
        } else {
            return self
                .plans
                .values()
                .find_map(|plan| plan.fault().map(|fault| format!("[plans.{}] {fault}", plan.name)));
        };
        Some(fault.to_owned())
    }

    pub fn get(&self, name: &str) -> Option<&AccountPlan> {
        self.plans.get(name)
    }

    pub fn default(&self) -> &AccountPlan {
        &self.plans[&self.default_plan]
    }
}

impl AccountPlan {
    fn fault(&self) -> Option<&'static str> {
        let counts = [self.active_jobs, self.max_files_per_run, self.concurrent_workers, self.runs_per_minute];
        if counts.contains(&Some(0)) {
            Some("has a limit of 0, under which nothing could run")
        } else if !(1..=MAX_UPLOAD_MB).contains(&self.max_upload_mb()) {
            Some("needs a max_upload_mb from 1 to 2048")
        } else if self.runs_per_minute.is_some() != self.cooldown_seconds.is_some() {
            Some("needs both runs_per_minute and cooldown_seconds, or neither")
        } else if !self.prices.is_empty() && !["pro", "agency"].contains(&self.name.as_str()) {
            Some("has prices, which only pro and agency can have")
        } else if self.name == GUEST && self.themes != Some(0) {
            Some("needs themes = 0, as guests only preview")
        } else {
            None
        }
    }

    /// Each limit is the more generous of the two, since buying a pack must take nothing away. Only a licence changes
    /// the image tools' limits.
    fn on_top_of(&self, default: Self) -> Self {
        // `None` is no limit, which is looser than any.
        let looser = |own: Option<u32>, other: Option<u32>| Some(own?.max(other?));
        Self {
            name: self.name.clone(),
            themes: looser(self.themes, default.themes),
            previews: self.previews.max(default.previews),
            active_jobs: looser(self.active_jobs, default.active_jobs),
            max_upload_mb: Some(self.max_upload_mb().max(default.max_upload_mb())),
            uploads_per_hour: looser(self.uploads_per_hour, default.uploads_per_hour),
            prices: BTreeMap::new(),
            ..default
        }
    }

    /// A number by which plans are ranked. The larger plan is the one with more themes.
    pub fn size(&self) -> u32 {
        self.themes.unwrap_or(u32::MAX)
    }

    /// In units of 2^20 bytes, as WPConvert's clients count them.
    pub fn max_upload_mb(&self) -> u64 {
        self.max_upload_mb.unwrap_or(MAX_UPLOAD_MB)
    }

    pub fn images(&self) -> ImageLimits {
        let Self { max_files_per_run, concurrent_workers, runs_per_minute, cooldown_seconds, .. } = *self;
        ImageLimits { max_files_per_run, concurrent_workers, runs_per_minute, cooldown_seconds }
    }

    /// The plan in a sentence or two.
    pub fn describe(&self) -> String {
        let themes = match self.themes {
            None => "Unlimited themes".to_owned(),
            Some(0) => format!("{} theme previews a month", self.previews),
            Some(themes) => format!("{themes} themes a month"),
        };
        let at_once = self.active_jobs.filter(|&jobs| jobs > 1).map(|jobs| format!(", {jobs} at a time"));
        let images = match self.max_files_per_run {
            Some(files) => format!("Up to {files} images a run."),
            None => "Any number of images a run.".to_owned(),
        };
        format!("{themes}{}. {images}", at_once.unwrap_or_default())
    }
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn commercial() -> PlansFile {
        PlansFile::parse(include_str!("../../../examples/plans.toml")).unwrap()
    }

    #[test]
    fn the_built_in_plan_has_no_limits_and_no_sign_up() {
        let plans = PlansFile::parse(BUILT_IN).unwrap();
        assert!(!plans.open_sign_up && plans.get(GUEST).is_none());
        assert_eq!((plans.default().themes, plans.default().images()), (None, ImageLimits::default()));
    }

    #[test]
    fn a_mistake_in_the_file_is_named() {
        for (addition, named) in [
            ("theems = 3", "line 5: unknown field `theems`"),
            ("active_jobs = 0", "limit of 0"),
            ("runs_per_minute = 3", "cooldown_seconds"),
            ("prices = { month = 5 }", "only pro and agency"),
            ("[plans.guest]", "themes = 0"),
        ] {
            let message = PlansFile::parse(&format!("{BUILT_IN}{addition}")).unwrap_err().message;
            assert!(message.contains(named), "{message}");
        }
    }
}
