// A stand-in for Stripe on loopback. Its events are signed by the official package.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import Stripe from "stripe";

const [SECRET_KEY, WEBHOOK_SECRET] = ["sk_test_stand_in", "whsec_stand_in"];
export const DAY = 24 * 3600;
export const now = () => Math.floor(Date.now() / 1000);

/** `a[0][b]=1` as `{ a: [{ b: 1 }] }`. */
function nested(form) {
  const top = {};
  for (const [name, value] of form) {
    const path = name.replaceAll("]", "").split("[");
    const parent = path.slice(0, -1).reduce((place, part, index) => (place[part] ??= /^\d/.test(path[index + 1]) ? [] : {}), top);
    parent[path.at(-1)] = /^(\d{1,9}|true|false)$/.test(value) ? JSON.parse(value) : value;
  }
  return top;
}

export const event = (type, object, created = now()) => ({ id: `evt_${randomUUID()}`, object: "event", type, created, data: { object } });

export function completed({ id, params }, changes = {}) {
  const links = params.mode === "payment" ? { payment_intent: `pi_${id}`, customer: null, subscription: null } : { payment_intent: null, customer: `cus_${id}`, subscription: `sub_${id}` };
  return event("checkout.session.completed", { id, object: "checkout.session", payment_status: "paid", ...links, ...changes });
}

export function refunded({ id, params }, changes = {}) {
  const customer = params.mode === "payment" ? null : `cus_${id}`;
  return event("charge.refunded", { object: "charge", refunded: true, payment_intent: `pi_${id}`, customer, created: now(), ...changes });
}

export function subscription({ id }, { start = now(), ...changes } = {}) {
  const items = { data: [{ current_period_start: start, current_period_end: start + 30 * DAY }] };
  return { id: `sub_${id}`, object: "subscription", status: "active", cancel_at_period_end: false, cancel_at: null, items, ...changes };
}

export async function startStripe(t) {
  const stripe = { sessions: [], updates: [], events: [], hubUrl: "" };

  /** Sends `message` to the hub's webhook, and returns the HTTP status. */
  stripe.deliver = async (message, signing = {}) => {
    stripe.events.push(message);
    const body = JSON.stringify(message, null, 2);
    const signature = Stripe.webhooks.generateTestHeaderString({ payload: body, secret: WEBHOOK_SECRET, ...signing });
    return (await fetch(`${stripe.hubUrl}/api/billing/webhook`, { method: "POST", body, headers: { "stripe-signature": signature } })).status;
  };

  const server = createServer(async (request, response) => {
    const params = nested(new URLSearchParams(await text(request)));
    const session = stripe.sessions.find(({ id }) => request.url.endsWith(id));
    if (request.url.startsWith("/v1/")) {
      assert.deepEqual([request.headers.authorization, request.headers["stripe-version"]], [`Bearer ${SECRET_KEY}`, Stripe.API_VERSION]);
    }
    if (request.url === "/v1/checkout/sessions") {
      const id = `cs_${randomUUID()}`;
      stripe.sessions.push({ id, params });
      response.end(JSON.stringify({ id, url: `${stripe.env.STRIPE_API_BASE}/pay/${id}` }));
    } else if (request.url.startsWith("/v1/subscriptions/")) {
      stripe.updates.push(params);
      response.end(JSON.stringify(subscription(session, params)));
    } else if (request.method === "POST") {
      assert.equal(await stripe.deliver(completed(session)), 200);
      response.writeHead(303, { location: session.params.success_url }).end();
    } else {
      response.setHeader("content-type", "text/html").end('<form method="post"><button>Pay</button></form>');
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  stripe.env = { STRIPE_API_BASE: `http://127.0.0.1:${server.address().port}`, STRIPE_SECRET_KEY: SECRET_KEY, STRIPE_WEBHOOK_SECRET: WEBHOOK_SECRET };
  return stripe;
}
