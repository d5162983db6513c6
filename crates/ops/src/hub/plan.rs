//! The plan that the image tools run under: that of an activated licence, else the account's, else the hub's default.

use std::time::Duration;

use sha2::{Digest, Sha256};
use trimsail_api::licence::Claims;
use trimsail_api::wire::ImageLimits;
use trimsail_api::{Client, now};
use trimsail_base::{Code, Result};

use super::Connection;
use super::saved::Record;

pub const LOCAL: &str = "local";
/// How long a renewal, a refund or a changed plan can go unnoticed.
const REFRESH_SECONDS: i64 = 3600;
const RETRY_SECONDS: i64 = 60;
/// Images are converted here, so a hub that is down must not hold them up.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub struct LicencePlan {
    pub name: String,
    pub hub: Option<String>,
    pub limits: ImageLimits,
    pub upgrade_url: Option<String>,
    /// When the licence ends or ended, if there is one.
    pub licensed_until: Option<i64>,
    pub is_expired: bool,
    pub warning: Option<String>,
    /// How the account's licences and payments stood when the hub last answered.
    pub purchases: Vec<String>,
}

impl LicencePlan {
    /// From what is saved, which is brought up to date if it is old or `refresh` is set.
    pub fn in_force(refresh: bool) -> Result<Self> {
        let Some(mut connection) = Connection::current()? else {
            return Ok(Self { name: LOCAL.to_owned(), ..Self::default() });
        };
        if refresh || connection.record.refresh_at <= now() || connection.record.terms_key != connection.key_digest() {
            connection.refresh();
        }
        Ok(Self { hub: Some(connection.address()), ..Self::of(&connection.record, now()) })
    }

    /// The most images that one run may convert.
    pub fn most_files(&self) -> usize {
        self.limits.max_files_per_run.map_or(usize::MAX, |most| most as usize)
    }

    /// The most that it may convert at once.
    pub fn most_workers(&self) -> usize {
        self.limits.concurrent_workers.map_or(usize::MAX, |most| most as usize)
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
        let account = record.terms.as_ref().and_then(|terms| terms.account.as_ref());
        if let Some(account) = account {
            plan.name.clone_from(&account.plan);
            plan.purchases = account.purchases.iter().map(|purchase| purchase.message.clone()).collect();
        }
        let activated = record.licence.as_ref().and_then(|licence| {
            let claims = Claims::verify(&licence.activation)?;
            Some(Claims { exp: claims.exp.min(licence.ended_at.unwrap_or(i64::MAX)), ..claims })
        });
        let of_account = account.and_then(|account| Claims::verify(account.licence.as_ref()?));
        let licences = Vec::from_iter(activated.into_iter().chain(of_account));
        let Some(claims) = licences.iter().find(|claims| claims.exp > now).or(licences.first()) else { return plan };
        (plan.licensed_until, plan.is_expired) = (Some(claims.exp), claims.exp <= now);
        if plan.is_expired {
            let default = record.terms.as_ref().map_or("the default plan", |terms| &terms.plan);
            plan.warning = Some(format!("the {} licence has expired, so the limits of {default} apply", claims.plan));
        } else {
            plan.limits = claims.images;
        }
        plan.name.clone_from(&claims.plan);
        plan
    }
}

impl Connection {
    fn key_digest(&self) -> Option<String> {
        self.key().map(|key| hex::encode(Sha256::digest(key)))
    }

    /// Whatever cannot be learnt stays as it was.
    pub(super) fn refresh(&mut self) {
        let mut client = Client::with_idle_timeout(&self.url, PATIENCE);
        if let Some(key) = self.key() {
            client = client.with_key(&key);
        }
        let terms = client.terms().ok();
        let licence_key = self.record.licence.as_ref().filter(|_| terms.is_some()).map(|licence| licence.key.clone());
        let activation = licence_key.as_deref().map(|key| client.activate(key));
        let (key_digest, can_buy) = (self.key_digest(), self.api_key().is_some());
        let apply = |record: &mut Record| {
            if record.terms_key != key_digest {
                record.terms.iter_mut().for_each(|terms| terms.account = None);
                record.terms_key.clone_from(&key_digest);
            }
            if terms.is_none() {
                record.refresh_at = now() + RETRY_SECONDS;
                return;
            }
            record.terms.clone_from(&terms);
            if let Some(licence) = record.licence.as_mut().filter(|licence| Some(&licence.key) == licence_key.as_ref())
            {
                match &activation {
                    Some(Ok(activation)) => (licence.activation, licence.ended_at) = (activation.clone(), None),
                    Some(Err(error)) if matches!(error.code, Code::LicenseExpired | Code::InvalidLicense) => {
                        licence.ended_at.get_or_insert(now());
                    }
                    _ => {}
                }
            }
            // Whoever is under limits may pay at any moment, and the very next run has to know.
            let plan = LicencePlan::of(record, now());
            let awaits_payment = plan.limits != ImageLimits::default() && (can_buy || plan.is_expired);
            let next = if awaits_payment { now() } else { now() + REFRESH_SECONDS };
            record.refresh_at = next.min(plan.licensed_until.filter(|_| !plan.is_expired).unwrap_or(i64::MAX));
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
            let terms = Some(Terms { plan: "free".into(), images: capped, upgrade_url: String::new(), account: None });
            let plan = LicencePlan::of(&Record { licence, terms, ..Record::default() }, now);
            (plan.name, plan.is_expired, plan.limits.max_files_per_run)
        };
        assert_eq!(plan(None, 99), ("pro".into(), false, None));
        assert_eq!(plan(None, 100), ("pro".into(), true, Some(20)));
        assert_eq!(plan(Some(50), 60), ("pro".into(), true, Some(20)));
    }
}
