//! What the plans file puts on sale.

use trimsail_api::wire::{Offer, Order, PurchaseKind};

use crate::failure::{Failure, Outcome};
use crate::plans::PlansFile;

/// The currencies that Stripe counts in whole units. Those in neither list are counted in hundredths.
const WHOLE: &str = "bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf";
/// The currencies that Stripe counts in thousandths.
const THOUSANDTHS: &str = "bhd jod kwd omr tnd";

/// Everything on sale. Within a kind, the shortest interval or the smallest pack comes first.
pub fn offers(plans: &PlansFile) -> Vec<Offer> {
    let currency = plans.currency.to_lowercase();
    let order = |kind| Order { kind, job_id: None, interval: None, pack_size: None };
    let offer = |name: &str, description: &str, amount, order: Order| Offer {
        name: name.to_owned(),
        description: description.to_owned(),
        price: price(amount, &currency) + &order.interval.map(|each| format!(" a {}", each.name())).unwrap_or_default(),
        amount,
        currency: currency.clone(),
        checkout_arguments: order,
    };
    let starter = |amount| offer("Starter", "One theme to download.", amount, order(PurchaseKind::Starter));
    let mut all = Vec::from_iter(plans.starter_price.map(starter));
    for (name, kind) in [("Pro", PurchaseKind::Pro), ("Agency", PurchaseKind::Agency)] {
        let Some(plan) = plans.get(kind.name()) else { continue };
        for (&interval, &amount) in &plan.prices {
            all.push(offer(name, &plan.describe(), amount, Order { interval: Some(interval), ..order(kind) }));
        }
    }
    let mut packs: Vec<_> = plans.packs.iter().collect();
    packs.sort_by_key(|pack| pack.credits);
    all.extend(packs.into_iter().map(|pack| {
        let name = pack_name(pack.credits.into());
        let order = Order { pack_size: Some(pack.credits), ..order(PurchaseKind::Payg) };
        offer(&name, "One theme for each credit. They never expire.", pack.price, order)
    }));
    all
}

pub(super) fn pack_name(credits: i64) -> String {
    format!("{credits} credit{}", if credits == 1 { "" } else { "s" })
}

/// Names an offer in a link: `starter`, `pro-month` or `payg-5`.
pub fn offer_id(offer: &Offer) -> String {
    let Order { kind, interval, pack_size, .. } = offer.checkout_arguments;
    match (interval, pack_size) {
        (Some(interval), _) => format!("{}-{}", kind.name(), interval.name()),
        (_, Some(size)) => format!("{}-{size}", kind.name()),
        _ => kind.name().to_owned(),
    }
}

/// The first offer that fits `order`, which may leave the interval or the pack's size open.
pub fn matching(plans: &PlansFile, order: &Order) -> Outcome<Offer> {
    fn agree<T: PartialEq>(asked: Option<T>, offered: Option<T>) -> bool {
        asked.zip(offered).is_none_or(|(asked, offered)| asked == offered)
    }
    let is_match = |Offer { checkout_arguments: offered, .. }: &Offer| {
        offered.kind == order.kind
            && agree(order.interval, offered.interval)
            && agree(order.pack_size, offered.pack_size)
    };
    let found = offers(plans).into_iter().find(is_match);
    found.ok_or_else(|| Failure::invalid("the hub does not sell that; choose from its plans"))
}

fn price(amount: u32, currency: &str) -> String {
    let is_among = |list: &str| list.split(' ').any(|code| code == currency);
    let digits = if is_among(WHOLE) {
        0
    } else if is_among(THOUSANDTHS) {
        3
    } else {
        2
    };
    format!("{:.digits$} {}", f64::from(amount) / 10f64.powi(digits as i32), currency.to_uppercase())
}

#[cfg(test)]
mod tests {
    use trimsail_api::wire::Interval;

    use super::*;
    use crate::plans::tests::commercial;

    #[test]
    fn an_order_gets_the_offer_that_it_names_or_the_smallest() {
        let found = |kind, interval, pack_size| {
            matching(&commercial(), &Order { kind, job_id: None, interval, pack_size }).ok().map(|offer| offer.price)
        };
        assert_eq!(found(PurchaseKind::Pro, None, None).unwrap(), "29.00 USD a month");
        assert_eq!(found(PurchaseKind::Agency, Some(Interval::Year), None).unwrap(), "990.00 USD a year");
        assert_eq!(found(PurchaseKind::Payg, None, Some(5)).unwrap(), "45.00 USD");
        assert_eq!(found(PurchaseKind::Payg, None, Some(6)), None);
        assert_eq!([price(900, "jpy"), price(1500, "kwd")], ["900 JPY", "1.500 KWD"]);
    }
}
