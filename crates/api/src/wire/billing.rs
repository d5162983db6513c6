//! What a hub sells.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PurchaseKind {
    Starter,
    Pro,
    Agency,
    Payg,
}

impl PurchaseKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Starter => "starter",
            Self::Pro => "pro",
            Self::Agency => "agency",
            Self::Payg => "payg",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Interval {
    #[serde(alias = "monthly")]
    Month,
    #[serde(alias = "yearly", alias = "annual")]
    Year,
}

impl Interval {
    pub fn name(self) -> &'static str {
        match self {
            Self::Month => "month",
            Self::Year => "year",
        }
    }
}

/// Names one thing to buy.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    /// `starter` unlocks one theme, `pro` and `agency` are subscriptions, and `payg` is a pack of conversions.
    pub kind: PurchaseKind,
    /// The job that the purchase unlocks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_id: Option<String>,
    /// How often a subscription is paid. Left out, the shortest on offer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<Interval>,
    /// How many conversions a pack holds. Left out, the smallest on offer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pack_size: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Offer {
    pub name: String,
    pub description: String,
    /// For people, such as "19.00 USD a month".
    pub price: String,
    /// In the currency's smallest unit.
    pub amount: u32,
    pub currency: String,
    pub checkout_arguments: Order,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Offers {
    pub options: Vec<Offer>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CheckoutRequest {
    #[serde(flatten)]
    pub order: Order,
    /// Proves that a job made as a guest is the buyer's. Payment moves it to the account.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guest_token: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Checkout {
    /// For the user to open and pay.
    pub checkout_url: String,
    pub name: String,
    pub price: String,
}
