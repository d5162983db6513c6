//! The plan that the image tools run under: the licence's, else the hub's default, else none.

use std::time::Duration;

use trimsail_api::licence::Claims;
use trimsail_api::wire::ImageLimits;
use trimsail_api::{Client, now};
use trimsail_base::{Code, Result};

use super::Connection;
use super::saved::Record;

pub const LOCAL: &str = "local";
/// How long a renewal, a refund or a changed plan can go unnoticed.
pub(super) const REFRESH_SECONDS: i64 = 3600;
const RETRY_SECONDS: i64 = 60;
/// Images are converted here, so a hub that is down must not hold them up.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub struct Plan {
    pub name: String,
    pub hub: Option<String>,
    pub limits: ImageLimits,
    pub upgrade_url: Option<String>,
    /// When the licence ends or ended, if there is one.
    pub licensed_until: Option<i64>,
    pub is_expired: bool,
    pub warning: Option<String>,
}

impl Plan {
    /// From what is saved, which is brought up to date if it is old or `refresh` is set.
    pub fn in_force(refresh: bool) -> Result<Self> {
        let Some(mut connection) = Connection::current()? else {
            return Ok(Self { name: LOCAL.to_owned(), ..Self::default() });
        };
        if refresh || connection.record.refresh_at <= now() {
            connection.refresh();
        }
        Ok(Self { hub: Some(connection.address()), ..Self::of(&connection.record, now()) })
    }

    fn of(record: &Record, now: i64) -> Self {
        let mut plan = match record.terms.clone() {
            Some(terms) => {
                Self { name: terms.plan, limits: terms.images, upgrade_url: Some(terms.upgrade_url), ..Self::default() }
            }
            None => {
                let warning = "the hub has not answered yet, so its plan is unknown and no limits apply".to_owned();
                Self { name: "unknown".to_owned(), warning: Some(warning), ..Self::default() }
            }
        };
        if let Some(licence) = &record.licence
            && let Some(claims) = Claims::verify(&licence.activation)
        {
            let until = licence.ended_at.map_or(claims.exp, |ended_at| ended_at.min(claims.exp));
            (plan.licensed_until, plan.is_expired) = (Some(until), until <= now);
            if plan.is_expired {
                let (licensed, default) = (&claims.plan, &plan.name);
                plan.warning = Some(format!("the {licensed} licence has expired, so the limits of {default} apply"));
            } else {
                plan.limits = claims.images;
            }
            plan.name = claims.plan;
        }
        plan
    }
}

impl Connection {
    /// Whatever cannot be learnt stays as it was.
    fn refresh(&mut self) {
        let client = Client::with_patience(&self.url, PATIENCE);
        let terms = client.terms().ok();
        let key = self.record.licence.as_ref().filter(|_| terms.is_some()).map(|licence| licence.key.clone());
        let activation = key.as_deref().map(|key| client.activate(key));
        let apply = |record: &mut Record| {
            record.refresh_at = now() + if terms.is_some() { REFRESH_SECONDS } else { RETRY_SECONDS };
            record.terms = terms.clone().or(record.terms.take());
            let Some(licence) = record.licence.as_mut().filter(|licence| Some(&licence.key) == key.as_ref()) else {
                return;
            };
            match &activation {
                Some(Ok(activation)) => (licence.activation, licence.ended_at) = (activation.clone(), None),
                Some(Err(error)) if matches!(error.code, Code::LicenseExpired | Code::InvalidLicense) => {
                    licence.ended_at.get_or_insert(now());
                }
                _ => {}
            }
        };
        // What cannot be saved still holds for this run.
        if self.change(apply).is_err() {
            apply(&mut self.record);
        }
    }
}

#[cfg(test)]
mod tests {
    use trimsail_api::licence::FORMAT;
    use trimsail_api::wire::Terms;

    use super::*;
    use crate::hub::saved::Licence;

    #[test]
    fn an_expired_licence_keeps_its_name_and_has_the_default_limits() {
        let capped = ImageLimits { max_files_per_run: Some(20), ..ImageLimits::default() };
        let claims = Claims { ver: FORMAT, sub: "a".into(), exp: 100, plan: "pro".into(), images: Default::default() };
        let plan = |ended_at, now| {
            let licence = Some(Licence { key: String::new(), activation: claims.sign(&[1; 32]), ended_at });
            let terms = Some(Terms { plan: "free".into(), images: capped, upgrade_url: String::new() });
            let plan = Plan::of(&Record { licence, terms, ..Record::default() }, now);
            (plan.name, plan.is_expired, plan.limits.max_files_per_run)
        };
        assert_eq!(plan(None, 99), ("pro".into(), false, None));
        assert_eq!(plan(None, 100), ("pro".into(), true, Some(20)));
        assert_eq!(plan(Some(50), 60), ("pro".into(), true, Some(20)));
    }
}
