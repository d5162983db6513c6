//! The plans page, and where Stripe sends a buyer back to.

use axum::extract::{Query, State};
use serde::Deserialize;
use serde_json::{Value, json};
use trimsail_api::wire::Offer;

use super::Page;
use super::visitor::Visitor;
use crate::billing::{self, checkout};
use crate::entitlement::Entitlement;
use crate::server::HubState;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Choice {
    /// What the visitor chose before signing in.
    offer: String,
}

pub async fn page(State(hub): HubState, visitor: Visitor, Query(choice): Query<Choice>) -> Page {
    let entitlement = match &visitor.account {
        Some(account) => Some(Entitlement::of(&mut *hub.database.read.acquire().await?, &hub.plans, account).await?),
        None => None,
    };
    let purchases = entitlement.as_ref().map_or(&[][..], |entitlement| &entitlement.purchases);
    let card = |offer: Offer| {
        let order = &offer.checkout_arguments;
        let replaced = match order.interval {
            Some(_) => checkout::subscription_to_replace(&hub, purchases, order.kind.name()),
            None => Ok(None),
        };
        json!({
            "id": billing::offer_id(&offer),
            "order": json!(order).to_string(),
            "is_barred": replaced.is_err(),
            "replaces": matches!(replaced, Ok(Some(_))),
            "offer": offer,
        })
    };
    let cards = Vec::from_iter(billing::offers(&hub.plans).into_iter().map(card));
    let default = hub.plans.default();
    let values: Value = json!({
        "chosen": cards.iter().find(|card| card["id"] == *choice.offer),
        "cards": cards,
        "plan": default.name,
        "description": default.describe(),
        "credits_owed": entitlement.as_ref().map(Entitlement::credits_owed),
    });
    Ok(visitor.show("plans.html", values))
}

/// Anyone can open this address, so it grants nothing. Only the webhook does.
pub async fn paid(visitor: Visitor) -> Page {
    let text = "Your purchase takes effect once Stripe confirms the payment, most often within seconds. \
                You can go back to your terminal or agent, or follow it on your account page.";
    Ok(visitor.show("notice.html", json!({ "title": "Thank you", "text": text, "leads_to_account": true })))
}
