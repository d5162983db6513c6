//! What the buttons of the account and plans pages do. Each ends in a redirect, so that a reload repeats nothing.

use axum::extract::State;
use serde::Deserialize;
use serde_json::json;
use trimsail_api::now;
use trimsail_api::wire::{Order, PurchaseKind};

use super::visitor::{VerifiedForm, Visitor};
use super::{Page, redirect, verification};
use crate::billing::{Purchase, checkout, subscription};
use crate::failure::{Failure, Outcome};
use crate::jobs::JobRecord;
use crate::rate_limit::RateLimit;
use crate::secret::random_id;
use crate::server::HubState;
use crate::{api, licences, unlocking};

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
    CreateKey {
        #[serde(default = "random_id")]
        form_id: String,
    },
    RevokeKey {
        hash: String,
    },
    Download {
        job: String,
    },
    Preview {
        job: String,
    },
    Unlock {
        job: String,
    },
    /// `order` is an offer's `checkout_arguments`.
    Buy {
        order: String,
    },
    CloseCheckout {
        purchase: String,
    },
    ChangeCard {
        purchase: String,
    },
    /// This and `ReplaceLicence` only ask whether the user is sure.
    Cancel,
    ConfirmCancel,
    Resume,
    ReplaceLicence,
    ConfirmReplaceLicence,
    SendVerification,
}

pub async fn act(State(hub): HubState, VerifiedForm(visitor, action): VerifiedForm<Action>) -> Page {
    let Some(account) = &visitor.account else { return redirect("/signin") };
    let own_job = |id| JobRecord::of_account(&hub.database, account, id);
    let purchases =
        async || -> Outcome<_> { Purchase::of_account(&mut *hub.database.read.acquire().await?, &account.id).await };
    match &action {
        Action::CreateKey { form_id } => {
            RateLimit::NEW_KEYS.count(&hub.database, &account.id).await?;
            let form_id = String::from_iter(form_id.chars().filter(char::is_ascii_alphanumeric));
            let key = visitor.key_of_form(account, &form_id);
            account.add_key(&mut *hub.database.write.acquire().await?, &key, "Account page").await?;
            redirect(&format!("/account?key={form_id}"))
        }
        Action::RevokeKey { hash } => {
            sql!("DELETE FROM api_keys WHERE hash = $1 AND account_id = $2", hash, &account.id)
                .execute(&hub.database.write)
                .await?;
            redirect("/account")
        }
        Action::Download { job } => {
            let job = unlocking::spend_on(&hub, account, own_job(job).await?).await?;
            redirect(&api::download_link(&hub, &job)?.download_url)
        }
        Action::Preview { job } => redirect(&api::preview_link(&hub, &own_job(job).await?)?.playground_url),
        Action::Unlock { job } => {
            let order = Order { kind: PurchaseKind::Starter, job_id: None, interval: None, pack_size: None };
            redirect(&checkout::open(&hub, account, &order, Some(own_job(job).await?)).await?.checkout_url)
        }
        Action::Buy { order } => {
            let order = serde_json::from_str(order).map_err(|_| Failure::invalid("the hub does not sell that"))?;
            redirect(&checkout::open(&hub, account, &order, None).await?.checkout_url)
        }
        Action::CloseCheckout { purchase } => {
            if let Some(purchase) = purchases().await?.iter().find(|each| each.id == *purchase) {
                checkout::close(&hub, purchase).await?;
            }
            redirect("/account")
        }
        Action::ChangeCard { purchase } => {
            redirect(&subscription::portal_url(&hub, &purchases().await?, purchase).await?)
        }
        Action::Cancel => ask_before_cancelling(&visitor, &purchases().await?),
        Action::ConfirmCancel => {
            subscription::cancel(&hub, &purchases().await?).await?;
            redirect("/account?done=cancel")
        }
        Action::Resume => {
            subscription::resume(&hub, &purchases().await?).await?;
            redirect("/account")
        }
        Action::ReplaceLicence => Ok(visitor.show("confirm.html", json!({ "action": "replace_licence" }))),
        Action::ConfirmReplaceLicence => {
            licences::replace_keys(&mut *hub.database.write.acquire().await?, &account.id).await?;
            redirect("/account?done=licence")
        }
        Action::SendVerification => {
            RateLimit::MESSAGES.count(&hub.database, account.email.as_deref().unwrap_or_default()).await?;
            verification::send(&hub, account);
            redirect("/account?done=verification")
        }
    }
}

fn ask_before_cancelling(visitor: &Visitor, purchases: &[Purchase]) -> Page {
    let Some(purchase) = purchases.iter().find(|purchase| purchase.is_chargeable()) else {
        return redirect("/account");
    };
    let until = (purchase.is_active(now()) && !purchase.is_overdue()).then(|| purchase.period_end_date());
    Ok(visitor.show("confirm.html", json!({ "action": "cancel", "name": purchase.name(), "until": until })))
}
