// Generated from core/ by `make generate`. Do not edit.
//! Chargefy's resources, and a sample of each event type.
//!
//! Every field is optional and unknown ones are passed over, since the catalogue is a lower bound.
//! Money is in centavos, and times are RFC 3339.

#![allow(missing_docs)]

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Error, Event};

/// An event's `data.object`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Resource {
    Charge(Box<Charge>),
    CheckoutSession(Box<CheckoutSession>),
    Customer(Box<Customer>),
    Invoice(Box<Invoice>),
    Organization(Box<Organization>),
    PaymentIntent(Box<PaymentIntent>),
    PaymentLink(Box<PaymentLink>),
    PaymentMethod(Box<PaymentMethod>),
    Price(Box<Price>),
    Product(Box<Product>),
    Receivable(Box<Receivable>),
    Refund(Box<Refund>),
    Subscription(Box<Subscription>),
    /// Of a type, or a shape, that the catalogue does not know.
    Other(Map<String, Value>),
}

impl Resource {
    pub(crate) fn of(event: &Event) -> Result<Self, Error> {
        let other = || event.object().map(Self::Other);
        let known = match &*event.event_type {
            "charge.failed" | "charge.refunded" | "charge.succeeded" | "charge.updated" => event.object().map(Self::Charge),
            "checkout.session.async.payment.failed" | "checkout.session.async.payment.succeeded" | "checkout.session.completed" | "checkout.session.created" | "checkout.session.expired" => event.object().map(Self::CheckoutSession),
            "customer.created" | "customer.deleted" | "customer.updated" => event.object().map(Self::Customer),
            "invoice.created" | "invoice.paid" | "invoice.payment.failed" | "invoice.voided" => event.object().map(Self::Invoice),
            "organization.updated" => event.object().map(Self::Organization),
            "payment.intent.failed" | "payment.intent.succeeded" => event.object().map(Self::PaymentIntent),
            "payment.link.created" => event.object().map(Self::PaymentLink),
            "payment.method.attached" | "payment.method.detached" | "payment.method.updated" => event.object().map(Self::PaymentMethod),
            "price.created" | "price.updated" => event.object().map(Self::Price),
            "product.updated" => event.object().map(Self::Product),
            "receivable.canceled" | "receivable.created" | "receivable.refunded" => event.object().map(Self::Receivable),
            "refund.created" | "refund.failed" | "refund.updated" => event.object().map(Self::Refund),
            "subscription.canceled" | "subscription.created" | "subscription.resumed" | "subscription.trial.will.end" | "subscription.updated" => event.object().map(Self::Subscription),
            _ => return other(),
        };
        known.or_else(|_| other())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Address {
    pub city: Option<String>,
    pub country: Option<String>,
    pub line1: Option<String>,
    pub line2: Option<String>,
    pub postal_code: Option<String>,
    pub state: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct AmountDetails {
    pub installment_interest: Option<i64>,
    pub subtotal: Option<i64>,
    pub total: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct BillingDetails {
    pub address: Option<Value>,
    pub email: Option<String>,
    pub name: Option<String>,
    pub phone: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct BillingMode {
    pub r#type: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct BrandingSettings {
    pub appearance: Option<Map<String, Value>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct CancellationDetails {
    pub comment: Option<String>,
    pub feedback: Option<String>,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Card {
    pub brand: Option<String>,
    pub exp_month: Option<i64>,
    pub exp_year: Option<i64>,
    pub installments: Option<Value>,
    pub last4: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Charge {
    pub amount: Option<i64>,
    pub amount_captured: Option<i64>,
    pub amount_refunded: Option<i64>,
    pub billing_details: Option<Map<String, Value>>,
    pub captured: Option<bool>,
    pub created_at: Option<String>,
    pub currency: Option<String>,
    pub customer: Option<String>,
    pub description: Option<String>,
    pub disputed: Option<bool>,
    pub id: Option<String>,
    pub invoice: Option<String>,
    pub livemode: Option<bool>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub number: Option<String>,
    pub object: Option<String>,
    pub paid: Option<bool>,
    pub payment_error: Option<PaymentError>,
    pub payment_intent: Option<String>,
    pub payment_method: Option<String>,
    pub payment_method_details: Option<PaymentMethodDetails>,
    pub receipt_url: Option<String>,
    pub refunded: Option<bool>,
    pub refunds: Option<RefundList>,
    pub status: Option<String>,
    pub updated_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct CheckoutExperience {
    pub success_redirect: Option<SuccessRedirect>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct CheckoutSession {
    pub allow_discount_codes: Option<bool>,
    pub amount_discount: Option<i64>,
    pub amount_subtotal: Option<i64>,
    pub amount_tax: Option<i64>,
    pub amount_total: Option<i64>,
    pub branding_settings: Option<Value>,
    pub cancel_url: Option<String>,
    pub checkout_experience: Option<CheckoutExperience>,
    pub client_secret: Option<String>,
    pub created_at: Option<String>,
    pub currency: Option<String>,
    pub customer: Option<String>,
    pub customer_document: Option<String>,
    pub customer_document_type: Option<String>,
    pub customer_email: Option<String>,
    pub customer_name: Option<String>,
    pub discount: Option<Value>,
    pub expires_at: Option<String>,
    pub id: Option<String>,
    pub invoice_creation: Option<bool>,
    pub line_items: Option<Vec<Map<String, Value>>>,
    pub livemode: Option<bool>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub mode: Option<String>,
    pub object: Option<String>,
    pub payment_data: Option<PaymentData>,
    pub payment_method_options: Option<PaymentMethodOptions>,
    pub payment_method_types: Option<Vec<String>>,
    pub payment_status: Option<String>,
    pub require_billing_address: Option<bool>,
    pub require_document: Option<bool>,
    pub require_phone: Option<bool>,
    pub status: Option<String>,
    pub submit_type: Option<String>,
    pub subscription: Option<Value>,
    pub success_url: Option<String>,
    pub template: Option<Value>,
    pub url: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct CreditCardOptions {
    pub installments: Option<Installments>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Customer {
    pub billing_address: Option<Address>,
    pub billing_name: Option<String>,
    pub created_at: Option<String>,
    pub document: Option<String>,
    pub document_type: Option<String>,
    pub email: Option<String>,
    pub id: Option<String>,
    pub livemode: Option<bool>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub name: Option<String>,
    pub object: Option<String>,
    pub phone: Option<String>,
    pub trade_name: Option<String>,
    pub updated_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Installments {
    pub amount_subtotal: Option<i64>,
    pub amount_total: Option<i64>,
    pub count: Option<i64>,
    pub has_interest: Option<bool>,
    pub interest_amount: Option<i64>,
    pub max_count: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Interest {
    pub percent_per_month: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Invoice {
    pub allow_late_payment: Option<bool>,
    pub amount_credit_balance_applied: Option<i64>,
    pub amount_discount: Option<i64>,
    pub amount_due: Option<i64>,
    pub amount_due_now: Option<i64>,
    pub amount_paid: Option<i64>,
    pub amount_remaining: Option<i64>,
    pub amount_subtotal: Option<i64>,
    pub amount_tax: Option<i64>,
    pub amount_total: Option<i64>,
    pub attempt_count: Option<i64>,
    pub billing_reason: Option<String>,
    pub collection_method: Option<String>,
    pub created_at: Option<String>,
    pub currency: Option<String>,
    pub customer: Option<String>,
    pub customer_billing_address: Option<Map<String, Value>>,
    pub customer_billing_name: Option<String>,
    pub customer_document: Option<String>,
    pub customer_document_type: Option<String>,
    pub customer_email: Option<String>,
    pub customer_name: Option<String>,
    pub default_payment_method: Option<String>,
    pub description: Option<String>,
    pub due_date: Option<String>,
    pub ending_balance: Option<i64>,
    pub hosted_invoice_url: Option<String>,
    pub id: Option<String>,
    pub interest: Option<Interest>,
    pub interest_amount: Option<f64>,
    pub invoice_pdf_url: Option<String>,
    pub late_fee: Option<LateFee>,
    pub late_fee_amount: Option<f64>,
    pub latest_charge: Option<String>,
    pub line_items: Option<Vec<InvoiceLineItem>>,
    pub livemode: Option<bool>,
    pub marked_uncollectible_at: Option<String>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub next_payment_attempt: Option<String>,
    pub number: Option<String>,
    pub object: Option<String>,
    pub paid_at: Option<String>,
    pub payment_intent: Option<String>,
    pub payment_method_types: Option<Vec<String>>,
    pub payments: Option<ObjectList>,
    pub starting_balance: Option<i64>,
    pub statement_descriptor: Option<String>,
    pub status: Option<String>,
    pub subscription: Option<String>,
    pub updated_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct InvoiceLineItem {
    pub amount_discount: Option<i64>,
    pub amount_subtotal: Option<i64>,
    pub amount_tax: Option<i64>,
    pub amount_total: Option<i64>,
    pub currency: Option<String>,
    pub description: Option<String>,
    pub discountable: Option<bool>,
    pub id: Option<String>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub object: Option<String>,
    pub period_end: Option<String>,
    pub period_start: Option<String>,
    pub position: Option<i64>,
    pub price: Option<String>,
    pub price_data: Option<Map<String, Value>>,
    pub product: Option<String>,
    pub proration: Option<bool>,
    pub proration_details: Option<Map<String, Value>>,
    pub quantity: Option<i64>,
    pub recurring_interval: Option<String>,
    pub recurring_interval_count: Option<i64>,
    pub subscription_item: Option<String>,
    pub unit_amount: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct ItemRecurring {
    pub interval: Option<String>,
    pub interval_count: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct LateFee {
    pub r#type: Option<String>,
    pub value: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct NextAction {
    pub boleto_display_details: Option<Map<String, Value>>,
    pub pix_display_qr_code: Option<Map<String, Value>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct ObjectList {
    pub data: Option<Vec<Map<String, Value>>>,
    pub has_more: Option<bool>,
    pub object: Option<String>,
    pub url: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Organization {
    pub branding_settings: Option<BrandingSettings>,
    pub id: Option<String>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub object: Option<String>,
    pub requirements: Option<Requirements>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct PaymentData {
    pub barcode: Option<String>,
    pub digitable_line: Option<String>,
    pub due_date: Option<String>,
    pub payment_method: Option<String>,
    pub pdf_url: Option<String>,
    pub status: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct PaymentError {
    pub advice_code: Option<String>,
    pub category: Option<String>,
    pub code: Option<String>,
    pub message: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct PaymentIntent {
    pub amount: Option<i64>,
    pub amount_capturable: Option<i64>,
    pub amount_details: Option<AmountDetails>,
    pub amount_received: Option<i64>,
    pub canceled_at: Option<String>,
    pub cancellation_reason: Option<String>,
    pub capture_method: Option<String>,
    pub client_secret: Option<String>,
    pub confirmation_method: Option<String>,
    pub created_at: Option<String>,
    pub currency: Option<String>,
    pub customer: Option<String>,
    pub id: Option<String>,
    pub invoice: Option<String>,
    pub last_payment_error: Option<PaymentError>,
    pub latest_charge: Option<String>,
    pub livemode: Option<bool>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub next_action: Option<NextAction>,
    pub number: Option<String>,
    pub object: Option<String>,
    pub payment_method: Option<String>,
    pub payment_method_options: Option<PaymentMethodOptions>,
    pub payment_method_types: Option<Vec<String>>,
    pub setup_future_usage: Option<Value>,
    pub status: Option<String>,
    pub updated_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct PaymentLink {
    pub created_at: Option<String>,
    pub id: Option<String>,
    pub is_active: Option<bool>,
    pub livemode: Option<bool>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub object: Option<String>,
    pub updated_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct PaymentMethod {
    pub billing_details: Option<BillingDetails>,
    pub card: Option<Card>,
    pub created_at: Option<String>,
    pub customer: Option<String>,
    pub id: Option<String>,
    pub livemode: Option<bool>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub object: Option<String>,
    pub r#type: Option<String>,
    pub updated_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct PaymentMethodDetails {
    pub card: Option<Card>,
    pub r#type: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct PaymentMethodOptions {
    pub credit_card: Option<CreditCardOptions>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Price {
    pub created_at: Option<String>,
    pub currency: Option<String>,
    pub id: Option<String>,
    pub is_active: Option<bool>,
    pub livemode: Option<bool>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub name: Option<String>,
    pub object: Option<String>,
    pub product: Option<String>,
    pub recurring: Option<Recurring>,
    pub tax_behavior: Option<String>,
    pub r#type: Option<String>,
    pub unit_amount: Option<i64>,
    pub updated_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Product {
    pub created_at: Option<String>,
    pub default_price: Option<String>,
    pub description: Option<String>,
    pub id: Option<String>,
    pub image_url: Option<String>,
    pub is_active: Option<bool>,
    pub is_tax_applicable: Option<bool>,
    pub livemode: Option<bool>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub name: Option<String>,
    pub object: Option<String>,
    pub prices: Option<Vec<Price>>,
    pub updated_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Receivable {
    pub amount: Option<i64>,
    pub charge: Option<String>,
    pub created_at: Option<String>,
    pub currency: Option<String>,
    pub expected_at: Option<String>,
    pub id: Option<String>,
    pub installment: Option<i64>,
    pub livemode: Option<bool>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub object: Option<String>,
    pub organization: Option<String>,
    pub payment_intent: Option<String>,
    pub platform: Option<Value>,
    pub recipient: Option<String>,
    pub settled_at: Option<String>,
    pub source_organization: Option<String>,
    pub status: Option<String>,
    pub r#type: Option<String>,
    pub updated_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Recurring {
    pub interval: Option<String>,
    pub interval_count: Option<i64>,
    pub trial_period_days: Option<i64>,
    pub usage_type: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Refund {
    pub amount: Option<i64>,
    pub balance_transaction: Option<Value>,
    pub charge: Option<String>,
    pub created_at: Option<String>,
    pub currency: Option<String>,
    pub customer: Option<String>,
    pub description: Option<String>,
    pub destination_details: Option<Value>,
    pub failure_balance_transaction: Option<Value>,
    pub failure_reason: Option<String>,
    pub id: Option<String>,
    pub instructions_email: Option<String>,
    pub livemode: Option<bool>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub next_action: Option<Value>,
    pub object: Option<String>,
    pub payment_intent: Option<String>,
    pub pending_reason: Option<String>,
    pub reason: Option<String>,
    pub receipt_number: Option<String>,
    pub source_transfer_reversal: Option<Value>,
    pub status: Option<String>,
    pub transfer_reversal: Option<Value>,
    pub updated_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct RefundList {
    pub data: Option<Vec<Refund>>,
    pub has_more: Option<bool>,
    pub object: Option<String>,
    pub url: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Requirements {
    pub errors: Option<Value>,
    pub missing: Option<Value>,
    pub pending_verification: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Subscription {
    pub billing_cycle_anchor: Option<String>,
    pub billing_mode: Option<BillingMode>,
    pub cancel_at: Option<String>,
    pub cancel_at_period_end: Option<bool>,
    pub canceled_at: Option<String>,
    pub cancellation_details: Option<CancellationDetails>,
    pub collection_method: Option<String>,
    pub created_at: Option<String>,
    pub currency: Option<String>,
    pub current_period_end: Option<String>,
    pub current_period_start: Option<String>,
    pub customer: Option<String>,
    pub days_until_due: Option<i64>,
    pub default_payment_method: Option<String>,
    pub discount: Option<Value>,
    pub ended_at: Option<String>,
    pub id: Option<String>,
    pub installments: Option<f64>,
    pub items: Option<SubscriptionItemList>,
    pub latest_invoice: Option<String>,
    pub livemode: Option<bool>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub next_billing_at: Option<String>,
    pub object: Option<String>,
    pub pause_collection: Option<Value>,
    pub payment_settings: Option<Map<String, Value>>,
    pub pending_setup_intent: Option<Value>,
    pub pending_update: Option<Value>,
    pub resumed_at: Option<String>,
    pub schedule: Option<Value>,
    pub schedule_phase_index: Option<Value>,
    pub start_date: Option<String>,
    pub status: Option<String>,
    pub trial_end: Option<String>,
    pub trial_settings: Option<TrialSettings>,
    pub trial_start: Option<String>,
    pub updated_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct SubscriptionItem {
    pub amount_discount: Option<i64>,
    pub amount_subtotal: Option<i64>,
    pub amount_tax: Option<i64>,
    pub amount_total: Option<i64>,
    pub created_at: Option<String>,
    pub currency: Option<String>,
    pub id: Option<String>,
    pub metadata: Option<BTreeMap<String, String>>,
    pub object: Option<String>,
    pub position: Option<i64>,
    pub price: Option<String>,
    pub price_data: Option<Map<String, Value>>,
    pub product: Option<String>,
    pub quantity: Option<i64>,
    pub recurring: Option<ItemRecurring>,
    pub subscription: Option<String>,
    pub unit_amount: Option<i64>,
    pub updated_at: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct SubscriptionItemList {
    pub data: Option<Vec<SubscriptionItem>>,
    pub has_more: Option<bool>,
    pub object: Option<String>,
    pub url: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct SuccessRedirect {
    pub delay_seconds: Option<i64>,
    pub r#type: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct TrialEndBehavior {
    pub missing_payment_method: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct TrialSettings {
    pub end_behavior: Option<TrialEndBehavior>,
}

/// Each known event type, with a whole test event as JSON.
pub const SAMPLES: &[(&str, &str)] = &[
    ("charge.failed", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"amount":15990,"amount_captured":0,"amount_refunded":0,"billing_details":{},"captured":false,"created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","description":null,"disputed":false,"id":"ch_Hs7Vd3PcY9uLj5Bw","invoice":null,"livemode":false,"metadata":{},"object":"charge","paid":false,"payment_error":{"category":"issuer_declined","code":"insufficient_funds","message":"Saldo insuficiente."},"payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","payment_method":"pm_Ub9Gy5JtW3hCz7Fk","payment_method_details":{"card":{"brand":"visa","exp_month":12,"exp_year":2030,"installments":1,"last4":"4242"},"type":"credit_card"},"receipt_url":null,"refunded":false,"refunds":{"data":[],"has_more":false,"object":"list","url":"/v1/refunds"},"status":"failed","updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"charge.failed"}"#),
    ("charge.refunded", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"amount":15990,"amount_captured":15990,"amount_refunded":15990,"billing_details":{},"captured":true,"created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","description":null,"disputed":false,"id":"ch_Hs7Vd3PcY9uLj5Bw","invoice":null,"livemode":false,"metadata":{},"object":"charge","paid":true,"payment_error":null,"payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","payment_method":"pm_Ub9Gy5JtW3hCz7Fk","payment_method_details":{"card":{"brand":"visa","exp_month":12,"exp_year":2030,"installments":1,"last4":"4242"},"type":"credit_card"},"receipt_url":null,"refunded":true,"refunds":{"data":[{"amount":15990,"balance_transaction":null,"charge":"ch_Hs7Vd3PcY9uLj5Bw","created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","description":null,"destination_details":null,"failure_balance_transaction":null,"failure_reason":null,"id":"re_Zm8Cq4TxF6bPw2Hn","instructions_email":null,"livemode":false,"metadata":{},"next_action":null,"object":"refund","payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","pending_reason":null,"reason":"requested_by_customer","receipt_number":null,"source_transfer_reversal":null,"status":"succeeded","transfer_reversal":null,"updated_at":null}],"has_more":false,"object":"list","url":"/v1/refunds"},"status":"succeeded","updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"charge.refunded"}"#),
    ("charge.succeeded", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"amount":15990,"amount_captured":15990,"amount_refunded":0,"billing_details":{},"captured":true,"created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","description":null,"disputed":false,"id":"ch_Hs7Vd3PcY9uLj5Bw","invoice":null,"livemode":false,"metadata":{},"object":"charge","paid":true,"payment_error":null,"payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","payment_method":"pm_Ub9Gy5JtW3hCz7Fk","payment_method_details":{"card":{"brand":"visa","exp_month":12,"exp_year":2030,"installments":1,"last4":"4242"},"type":"credit_card"},"receipt_url":null,"refunded":false,"refunds":{"data":[],"has_more":false,"object":"list","url":"/v1/refunds"},"status":"succeeded","updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"charge.succeeded"}"#),
    ("charge.updated", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"amount":15990,"amount_captured":15990,"amount_refunded":0,"billing_details":{},"captured":true,"created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","description":null,"disputed":false,"id":"ch_Hs7Vd3PcY9uLj5Bw","invoice":null,"livemode":false,"metadata":{},"object":"charge","paid":true,"payment_error":null,"payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","payment_method":"pm_Ub9Gy5JtW3hCz7Fk","payment_method_details":{"card":{"brand":"visa","exp_month":12,"exp_year":2030,"installments":1,"last4":"4242"},"type":"credit_card"},"receipt_url":null,"refunded":false,"refunds":{"data":[],"has_more":false,"object":"list","url":"/v1/refunds"},"status":"succeeded","updated_at":null},"previous_attributes":{"status":"processing"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"charge.updated"}"#),
    ("checkout.session.async.payment.failed", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"allow_discount_codes":false,"amount_discount":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"branding_settings":null,"cancel_url":null,"client_secret":null,"created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","customer_document":null,"customer_document_type":null,"customer_email":"cliente@example.com","customer_name":"Cliente de Demonstração","discount":null,"expires_at":"2026-11-04T12:30:00Z","id":"cs_Xa6Lp2RvN8dTm3Qy","invoice_creation":false,"line_items":[],"livemode":false,"metadata":{},"mode":"payment","object":"checkout.session","payment_data":null,"payment_method_options":{"credit_card":{"installments":{"has_interest":false,"max_count":3}}},"payment_method_types":["credit_card","pix","boleto"],"payment_status":"unpaid","require_billing_address":false,"require_document":false,"require_phone":false,"status":"open","submit_type":"auto","subscription":null,"success_url":"https://example.com/obrigado","template":null,"url":"https://example.com/checkout"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"checkout.session.async.payment.failed"}"#),
    ("checkout.session.async.payment.succeeded", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"allow_discount_codes":false,"amount_discount":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"branding_settings":null,"cancel_url":null,"client_secret":null,"created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","customer_document":null,"customer_document_type":null,"customer_email":"cliente@example.com","customer_name":"Cliente de Demonstração","discount":null,"expires_at":"2026-11-04T12:30:00Z","id":"cs_Xa6Lp2RvN8dTm3Qy","invoice_creation":false,"line_items":[],"livemode":false,"metadata":{},"mode":"payment","object":"checkout.session","payment_data":null,"payment_method_options":{"credit_card":{"installments":{"has_interest":false,"max_count":3}}},"payment_method_types":["credit_card","pix","boleto"],"payment_status":"paid","require_billing_address":false,"require_document":false,"require_phone":false,"status":"open","submit_type":"auto","subscription":null,"success_url":"https://example.com/obrigado","template":null,"url":"https://example.com/checkout"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"checkout.session.async.payment.succeeded"}"#),
    ("checkout.session.completed", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"allow_discount_codes":false,"amount_discount":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"branding_settings":null,"cancel_url":null,"client_secret":null,"created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","customer_document":null,"customer_document_type":null,"customer_email":"cliente@example.com","customer_name":"Cliente de Demonstração","discount":null,"expires_at":"2026-11-04T12:30:00Z","id":"cs_Xa6Lp2RvN8dTm3Qy","invoice_creation":false,"line_items":[],"livemode":false,"metadata":{},"mode":"payment","object":"checkout.session","payment_data":null,"payment_method_options":{"credit_card":{"installments":{"has_interest":false,"max_count":3}}},"payment_method_types":["credit_card","pix","boleto"],"payment_status":"paid","require_billing_address":false,"require_document":false,"require_phone":false,"status":"open","submit_type":"auto","subscription":null,"success_url":"https://example.com/obrigado","template":null,"url":"https://example.com/checkout"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"checkout.session.completed"}"#),
    ("checkout.session.created", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"allow_discount_codes":false,"amount_discount":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"branding_settings":null,"cancel_url":null,"client_secret":null,"created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","customer_document":null,"customer_document_type":null,"customer_email":"cliente@example.com","customer_name":"Cliente de Demonstração","discount":null,"expires_at":"2026-11-04T12:30:00Z","id":"cs_Xa6Lp2RvN8dTm3Qy","invoice_creation":false,"line_items":[],"livemode":false,"metadata":{},"mode":"payment","object":"checkout.session","payment_data":null,"payment_method_options":{"credit_card":{"installments":{"has_interest":false,"max_count":3}}},"payment_method_types":["credit_card","pix","boleto"],"payment_status":"unpaid","require_billing_address":false,"require_document":false,"require_phone":false,"status":"open","submit_type":"auto","subscription":null,"success_url":"https://example.com/obrigado","template":null,"url":"https://example.com/checkout"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"checkout.session.created"}"#),
    ("checkout.session.expired", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"allow_discount_codes":false,"amount_discount":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"branding_settings":null,"cancel_url":null,"client_secret":null,"created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","customer_document":null,"customer_document_type":null,"customer_email":"cliente@example.com","customer_name":"Cliente de Demonstração","discount":null,"expires_at":"2026-11-04T12:30:00Z","id":"cs_Xa6Lp2RvN8dTm3Qy","invoice_creation":false,"line_items":[],"livemode":false,"metadata":{},"mode":"payment","object":"checkout.session","payment_data":null,"payment_method_options":{"credit_card":{"installments":{"has_interest":false,"max_count":3}}},"payment_method_types":["credit_card","pix","boleto"],"payment_status":"unpaid","require_billing_address":false,"require_document":false,"require_phone":false,"status":"expired","submit_type":"auto","subscription":null,"success_url":"https://example.com/obrigado","template":null,"url":"https://example.com/checkout"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"checkout.session.expired"}"#),
    ("customer.created", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"billing_address":null,"billing_name":null,"created_at":"2026-11-03T12:30:00Z","document":null,"document_type":null,"email":"cliente@example.com","id":"cus_Nq4Tz8WbK2mXe6Ra","livemode":false,"metadata":{},"name":"Cliente de Demonstração","object":"customer","phone":null,"updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"customer.created"}"#),
    ("customer.deleted", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"billing_address":null,"billing_name":null,"created_at":"2026-11-03T12:30:00Z","document":null,"document_type":null,"email":"cliente@example.com","id":"cus_Nq4Tz8WbK2mXe6Ra","livemode":false,"metadata":{},"name":"Cliente de Demonstração","object":"customer","phone":null,"updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"customer.deleted"}"#),
    ("customer.updated", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"billing_address":null,"billing_name":null,"created_at":"2026-11-03T12:30:00Z","document":null,"document_type":null,"email":"cliente@example.com","id":"cus_Nq4Tz8WbK2mXe6Ra","livemode":false,"metadata":{},"name":"Cliente de Demonstração","object":"customer","phone":null,"updated_at":null},"previous_attributes":{"email":"antigo@example.com"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"customer.updated"}"#),
    ("invoice.created", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"allow_late_payment":false,"amount_credit_balance_applied":0,"amount_discount":0,"amount_due":15990,"amount_due_now":15990,"amount_paid":0,"amount_remaining":15990,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"billing_reason":"subscription_cycle","collection_method":"charge_automatically","created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","customer_billing_address":{},"customer_billing_name":"Cliente de Demonstração","customer_document":null,"customer_document_type":null,"customer_email":"cliente@example.com","customer_name":"Cliente de Demonstração","default_payment_method":"pm_Ub9Gy5JtW3hCz7Fk","description":"Mensalidade do Plano Padrão","due_date":null,"ending_balance":0,"hosted_invoice_url":"https://example.com/fatura","id":"inv_Bk5Wn9SeH4rZc2Gt","interest":null,"interest_amount":null,"invoice_pdf_url":null,"late_fee":null,"late_fee_amount":null,"latest_charge":null,"line_items":[{"amount_discount":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"currency":"brl","description":"Plano Padrão","discountable":true,"id":"ili_Qc8Rm5VxA2nJe7Yp","metadata":{},"object":"invoice_line_item","period_end":"2026-12-03T12:30:00Z","period_start":"2026-11-03T12:30:00Z","position":0,"price":"price_Lw2Fj6QzC8eMh4Ts","price_data":null,"product":"prod_Gv4Ax8DnP2kSu6Wc","proration":false,"proration_details":{},"quantity":1,"recurring_interval":"month","recurring_interval_count":1,"subscription_item":"si_Wd6Ke3ZpT9sBn4Hx","unit_amount":15990}],"livemode":false,"marked_uncollectible_at":null,"metadata":{},"number":"0042","object":"invoice","paid_at":null,"payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","payment_method_types":["credit_card"],"payments":{"data":[],"has_more":false,"object":"list","url":"/v1/invoices/inv_Bk5Wn9SeH4rZc2Gt/payments"},"starting_balance":0,"statement_descriptor":null,"status":"open","subscription":"sub_Jf3Yh7UaD5qVs9Me"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"invoice.created"}"#),
    ("invoice.paid", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"allow_late_payment":false,"amount_credit_balance_applied":0,"amount_discount":0,"amount_due":15990,"amount_due_now":0,"amount_paid":15990,"amount_remaining":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"billing_reason":"subscription_cycle","collection_method":"charge_automatically","created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","customer_billing_address":{},"customer_billing_name":"Cliente de Demonstração","customer_document":null,"customer_document_type":null,"customer_email":"cliente@example.com","customer_name":"Cliente de Demonstração","default_payment_method":"pm_Ub9Gy5JtW3hCz7Fk","description":"Mensalidade do Plano Padrão","due_date":null,"ending_balance":0,"hosted_invoice_url":"https://example.com/fatura","id":"inv_Bk5Wn9SeH4rZc2Gt","interest":null,"interest_amount":null,"invoice_pdf_url":null,"late_fee":null,"late_fee_amount":null,"latest_charge":"ch_Hs7Vd3PcY9uLj5Bw","line_items":[{"amount_discount":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"currency":"brl","description":"Plano Padrão","discountable":true,"id":"ili_Qc8Rm5VxA2nJe7Yp","metadata":{},"object":"invoice_line_item","period_end":"2026-12-03T12:30:00Z","period_start":"2026-11-03T12:30:00Z","position":0,"price":"price_Lw2Fj6QzC8eMh4Ts","price_data":null,"product":"prod_Gv4Ax8DnP2kSu6Wc","proration":false,"proration_details":{},"quantity":1,"recurring_interval":"month","recurring_interval_count":1,"subscription_item":"si_Wd6Ke3ZpT9sBn4Hx","unit_amount":15990}],"livemode":false,"marked_uncollectible_at":null,"metadata":{},"number":"0042","object":"invoice","paid_at":"2026-11-03T12:30:05Z","payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","payment_method_types":["credit_card"],"payments":{"data":[],"has_more":false,"object":"list","url":"/v1/invoices/inv_Bk5Wn9SeH4rZc2Gt/payments"},"starting_balance":0,"statement_descriptor":null,"status":"paid","subscription":"sub_Jf3Yh7UaD5qVs9Me"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"invoice.paid"}"#),
    ("invoice.payment.failed", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"allow_late_payment":false,"amount_credit_balance_applied":0,"amount_discount":0,"amount_due":15990,"amount_due_now":15990,"amount_paid":0,"amount_remaining":15990,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"attempt_count":1,"billing_reason":"subscription_cycle","collection_method":"charge_automatically","created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","customer_billing_address":{},"customer_billing_name":"Cliente de Demonstração","customer_document":null,"customer_document_type":null,"customer_email":"cliente@example.com","customer_name":"Cliente de Demonstração","default_payment_method":"pm_Ub9Gy5JtW3hCz7Fk","description":"Mensalidade do Plano Padrão","due_date":null,"ending_balance":0,"hosted_invoice_url":"https://example.com/fatura","id":"inv_Bk5Wn9SeH4rZc2Gt","interest":null,"interest_amount":null,"invoice_pdf_url":null,"late_fee":null,"late_fee_amount":null,"latest_charge":null,"line_items":[{"amount_discount":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"currency":"brl","description":"Plano Padrão","discountable":true,"id":"ili_Qc8Rm5VxA2nJe7Yp","metadata":{},"object":"invoice_line_item","period_end":"2026-12-03T12:30:00Z","period_start":"2026-11-03T12:30:00Z","position":0,"price":"price_Lw2Fj6QzC8eMh4Ts","price_data":null,"product":"prod_Gv4Ax8DnP2kSu6Wc","proration":false,"proration_details":{},"quantity":1,"recurring_interval":"month","recurring_interval_count":1,"subscription_item":"si_Wd6Ke3ZpT9sBn4Hx","unit_amount":15990}],"livemode":false,"marked_uncollectible_at":null,"metadata":{},"number":"0042","object":"invoice","paid_at":null,"payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","payment_method_types":["credit_card"],"payments":{"data":[],"has_more":false,"object":"list","url":"/v1/invoices/inv_Bk5Wn9SeH4rZc2Gt/payments"},"starting_balance":0,"statement_descriptor":null,"status":"open","subscription":"sub_Jf3Yh7UaD5qVs9Me"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"invoice.payment.failed"}"#),
    ("invoice.voided", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"allow_late_payment":false,"amount_credit_balance_applied":0,"amount_discount":0,"amount_due":15990,"amount_due_now":15990,"amount_paid":0,"amount_remaining":15990,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"billing_reason":"subscription_cycle","collection_method":"charge_automatically","created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","customer_billing_address":{},"customer_billing_name":"Cliente de Demonstração","customer_document":null,"customer_document_type":null,"customer_email":"cliente@example.com","customer_name":"Cliente de Demonstração","default_payment_method":"pm_Ub9Gy5JtW3hCz7Fk","description":"Mensalidade do Plano Padrão","due_date":null,"ending_balance":0,"hosted_invoice_url":"https://example.com/fatura","id":"inv_Bk5Wn9SeH4rZc2Gt","interest":null,"interest_amount":null,"invoice_pdf_url":null,"late_fee":null,"late_fee_amount":null,"latest_charge":null,"line_items":[{"amount_discount":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"currency":"brl","description":"Plano Padrão","discountable":true,"id":"ili_Qc8Rm5VxA2nJe7Yp","metadata":{},"object":"invoice_line_item","period_end":"2026-12-03T12:30:00Z","period_start":"2026-11-03T12:30:00Z","position":0,"price":"price_Lw2Fj6QzC8eMh4Ts","price_data":null,"product":"prod_Gv4Ax8DnP2kSu6Wc","proration":false,"proration_details":{},"quantity":1,"recurring_interval":"month","recurring_interval_count":1,"subscription_item":"si_Wd6Ke3ZpT9sBn4Hx","unit_amount":15990}],"livemode":false,"marked_uncollectible_at":null,"metadata":{},"number":"0042","object":"invoice","paid_at":null,"payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","payment_method_types":["credit_card"],"payments":{"data":[],"has_more":false,"object":"list","url":"/v1/invoices/inv_Bk5Wn9SeH4rZc2Gt/payments"},"starting_balance":0,"statement_descriptor":null,"status":"void","subscription":"sub_Jf3Yh7UaD5qVs9Me"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"invoice.voided"}"#),
    ("organization.review.required", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"organization.review.required"}"#),
    ("organization.review.submitted", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"organization.review.submitted"}"#),
    ("organization.updated", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"id":"org_Sy6Mc2VgL8fBq4Zu","metadata":{"segmento":"educação"},"object":"organization"},"previous_attributes":{"metadata":{}}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"organization.updated"}"#),
    ("payment.intent.failed", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"amount":15990,"amount_capturable":0,"amount_details":{"installment_interest":0,"subtotal":15990,"total":15990},"amount_received":0,"canceled_at":null,"cancellation_reason":null,"capture_method":"automatic","client_secret":"sample","confirmation_method":"automatic","created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","id":"pi_Ec2Kr6MfA8xQn4Ds","invoice":null,"last_payment_error":{"category":"issuer_declined","code":"insufficient_funds","message":"Saldo insuficiente."},"latest_charge":"ch_Hs7Vd3PcY9uLj5Bw","livemode":false,"metadata":{},"next_action":null,"object":"payment_intent","payment_method":"pm_Ub9Gy5JtW3hCz7Fk","payment_method_options":{},"payment_method_types":["credit_card"],"setup_future_usage":null,"status":"failed","updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"payment.intent.failed"}"#),
    ("payment.intent.succeeded", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"amount":15990,"amount_capturable":0,"amount_details":{"installment_interest":0,"subtotal":15990,"total":15990},"amount_received":15990,"canceled_at":null,"cancellation_reason":null,"capture_method":"automatic","client_secret":"sample","confirmation_method":"automatic","created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","id":"pi_Ec2Kr6MfA8xQn4Ds","invoice":null,"last_payment_error":null,"latest_charge":"ch_Hs7Vd3PcY9uLj5Bw","livemode":false,"metadata":{},"next_action":null,"object":"payment_intent","payment_method":"pm_Ub9Gy5JtW3hCz7Fk","payment_method_options":{},"payment_method_types":["credit_card"],"setup_future_usage":null,"status":"succeeded","updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"payment.intent.succeeded"}"#),
    ("payment.link.created", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"created_at":"2026-11-03T12:30:00Z","id":"plink_Rd7Ns3KwB9gYa5Vx","is_active":true,"metadata":{},"object":"payment_link","updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"payment.link.created"}"#),
    ("payment.method.attached", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"billing_details":{"address":null,"email":null,"name":"Cliente de Demonstração","phone":null},"card":{"brand":"visa","exp_month":12,"exp_year":2030,"last4":"4242"},"created_at":"2026-11-03T12:30:00Z","customer":"cus_Nq4Tz8WbK2mXe6Ra","id":"pm_Ub9Gy5JtW3hCz7Fk","livemode":false,"metadata":{},"object":"payment_method","type":"credit_card","updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"payment.method.attached"}"#),
    ("payment.method.detached", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"billing_details":{"address":null,"email":null,"name":"Cliente de Demonstração","phone":null},"card":{"brand":"visa","exp_month":12,"exp_year":2030,"last4":"4242"},"created_at":"2026-11-03T12:30:00Z","customer":null,"id":"pm_Ub9Gy5JtW3hCz7Fk","livemode":false,"metadata":{},"object":"payment_method","type":"credit_card","updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"payment.method.detached"}"#),
    ("payment.method.updated", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"billing_details":{"address":null,"email":null,"name":"Cliente de Demonstração","phone":null},"card":{"brand":"visa","exp_month":12,"exp_year":2030,"last4":"4242"},"created_at":"2026-11-03T12:30:00Z","customer":"cus_Nq4Tz8WbK2mXe6Ra","id":"pm_Ub9Gy5JtW3hCz7Fk","livemode":false,"metadata":{},"object":"payment_method","type":"credit_card","updated_at":null},"previous_attributes":{"metadata":{}}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"payment.method.updated"}"#),
    ("price.created", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"created_at":"2026-11-03T12:30:00Z","currency":"brl","id":"price_Lw2Fj6QzC8eMh4Ts","is_active":true,"livemode":false,"metadata":{},"name":"Mensal","object":"price","product":"prod_Gv4Ax8DnP2kSu6Wc","recurring":{"interval":"month","interval_count":1,"trial_period_days":null,"usage_type":"licensed"},"tax_behavior":"unspecified","type":"recurring","unit_amount":15990,"updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"price.created"}"#),
    ("price.updated", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"created_at":"2026-11-03T12:30:00Z","currency":"brl","id":"price_Lw2Fj6QzC8eMh4Ts","is_active":true,"livemode":false,"metadata":{},"name":"Mensal","object":"price","product":"prod_Gv4Ax8DnP2kSu6Wc","recurring":{"interval":"month","interval_count":1,"trial_period_days":null,"usage_type":"licensed"},"tax_behavior":"unspecified","type":"recurring","unit_amount":15990,"updated_at":null},"previous_attributes":{"is_active":false}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"price.updated"}"#),
    ("product.updated", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"created_at":"2026-11-03T12:30:00Z","default_price":"price_Lw2Fj6QzC8eMh4Ts","description":"Acesso à coleção completa","id":"prod_Gv4Ax8DnP2kSu6Wc","image_url":null,"is_active":true,"is_tax_applicable":false,"livemode":false,"metadata":{},"name":"Plano Padrão","object":"product","prices":[{"created_at":"2026-11-03T12:30:00Z","currency":"brl","id":"price_Lw2Fj6QzC8eMh4Ts","is_active":true,"livemode":false,"metadata":{},"name":"Mensal","object":"price","product":"prod_Gv4Ax8DnP2kSu6Wc","recurring":{"interval":"month","interval_count":1,"trial_period_days":null,"usage_type":"licensed"},"tax_behavior":"unspecified","type":"recurring","unit_amount":15990,"updated_at":null}],"updated_at":null},"previous_attributes":{"name":"Plano Básico"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"product.updated"}"#),
    ("receivable.canceled", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"amount":15350,"charge":"ch_Hs7Vd3PcY9uLj5Bw","created_at":"2026-11-03T12:30:00Z","currency":"brl","expected_at":"2026-12-03T12:30:00Z","id":"rec_Tp5Hb9XmE3wJr7Kd","installment":1,"livemode":false,"metadata":{},"object":"receivable","organization":"org_Sy6Mc2VgL8fBq4Zu","payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","platform":null,"recipient":"organization","settled_at":null,"source_organization":"org_Sy6Mc2VgL8fBq4Zu","status":"canceled","type":"principal","updated_at":null},"previous_attributes":{"status":"pending"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"receivable.canceled"}"#),
    ("receivable.created", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"amount":15350,"charge":"ch_Hs7Vd3PcY9uLj5Bw","created_at":"2026-11-03T12:30:00Z","currency":"brl","expected_at":"2026-12-03T12:30:00Z","id":"rec_Tp5Hb9XmE3wJr7Kd","installment":1,"livemode":false,"metadata":{},"object":"receivable","organization":"org_Sy6Mc2VgL8fBq4Zu","payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","platform":null,"recipient":"organization","settled_at":null,"source_organization":"org_Sy6Mc2VgL8fBq4Zu","status":"pending","type":"principal","updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"receivable.created"}"#),
    ("receivable.refunded", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"amount":15350,"charge":"ch_Hs7Vd3PcY9uLj5Bw","created_at":"2026-11-03T12:30:00Z","currency":"brl","expected_at":"2026-12-03T12:30:00Z","id":"rec_Tp5Hb9XmE3wJr7Kd","installment":1,"livemode":false,"metadata":{},"object":"receivable","organization":"org_Sy6Mc2VgL8fBq4Zu","payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","platform":null,"recipient":"organization","settled_at":null,"source_organization":"org_Sy6Mc2VgL8fBq4Zu","status":"refunded","type":"principal","updated_at":null},"previous_attributes":{"status":"pending"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"receivable.refunded"}"#),
    ("refund.created", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"amount":15990,"balance_transaction":null,"charge":"ch_Hs7Vd3PcY9uLj5Bw","created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","description":null,"destination_details":null,"failure_balance_transaction":null,"failure_reason":null,"id":"re_Zm8Cq4TxF6bPw2Hn","instructions_email":null,"livemode":false,"metadata":{},"next_action":null,"object":"refund","payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","pending_reason":null,"reason":"requested_by_customer","receipt_number":null,"source_transfer_reversal":null,"status":"pending","transfer_reversal":null,"updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"refund.created"}"#),
    ("refund.failed", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"amount":15990,"balance_transaction":null,"charge":"ch_Hs7Vd3PcY9uLj5Bw","created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","description":null,"destination_details":null,"failure_balance_transaction":null,"failure_reason":"unknown","id":"re_Zm8Cq4TxF6bPw2Hn","instructions_email":null,"livemode":false,"metadata":{},"next_action":null,"object":"refund","payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","pending_reason":null,"reason":"requested_by_customer","receipt_number":null,"source_transfer_reversal":null,"status":"failed","transfer_reversal":null,"updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"refund.failed"}"#),
    ("refund.updated", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"amount":15990,"balance_transaction":null,"charge":"ch_Hs7Vd3PcY9uLj5Bw","created_at":"2026-11-03T12:30:00Z","currency":"brl","customer":"cus_Nq4Tz8WbK2mXe6Ra","description":null,"destination_details":null,"failure_balance_transaction":null,"failure_reason":null,"id":"re_Zm8Cq4TxF6bPw2Hn","instructions_email":null,"livemode":false,"metadata":{},"next_action":null,"object":"refund","payment_intent":"pi_Ec2Kr6MfA8xQn4Ds","pending_reason":null,"reason":"requested_by_customer","receipt_number":null,"source_transfer_reversal":null,"status":"succeeded","transfer_reversal":null,"updated_at":null},"previous_attributes":{"status":"pending"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"refund.updated"}"#),
    ("subscription.canceled", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"billing_cycle_anchor":"2026-11-03T12:30:00Z","billing_mode":{"type":"classic"},"cancel_at":null,"cancel_at_period_end":false,"canceled_at":"2026-11-03T12:30:05Z","cancellation_details":{"comment":null,"feedback":null,"reason":null},"collection_method":"charge_automatically","created_at":"2026-11-03T12:30:00Z","currency":"brl","current_period_end":"2026-12-03T12:30:00Z","current_period_start":"2026-11-03T12:30:00Z","customer":"cus_Nq4Tz8WbK2mXe6Ra","days_until_due":null,"default_payment_method":"pm_Ub9Gy5JtW3hCz7Fk","ended_at":"2026-11-03T12:30:05Z","id":"sub_Jf3Yh7UaD5qVs9Me","items":{"data":[{"amount_discount":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"created_at":"2026-11-03T12:30:00Z","currency":"brl","id":"si_Wd6Ke3ZpT9sBn4Hx","metadata":{},"object":"subscription_item","position":0,"price":"price_Lw2Fj6QzC8eMh4Ts","price_data":null,"product":"prod_Gv4Ax8DnP2kSu6Wc","quantity":1,"recurring":{"interval":"month","interval_count":1},"subscription":"sub_Jf3Yh7UaD5qVs9Me","unit_amount":15990,"updated_at":null}],"has_more":false,"object":"list","url":"/v1/subscription-items?subscription=sub_Jf3Yh7UaD5qVs9Me"},"latest_invoice":"inv_Bk5Wn9SeH4rZc2Gt","livemode":false,"metadata":{},"next_billing_at":"2026-12-03T12:30:00Z","object":"subscription","pause_collection":null,"payment_settings":{},"pending_setup_intent":null,"pending_update":null,"start_date":"2026-11-03T12:30:00Z","status":"canceled","trial_end":null,"trial_settings":{"end_behavior":{"missing_payment_method":"create_invoice"}},"trial_start":null,"updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"subscription.canceled"}"#),
    ("subscription.created", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"billing_cycle_anchor":"2026-11-03T12:30:00Z","billing_mode":{"type":"classic"},"cancel_at":null,"cancel_at_period_end":false,"canceled_at":null,"cancellation_details":{"comment":null,"feedback":null,"reason":null},"collection_method":"charge_automatically","created_at":"2026-11-03T12:30:00Z","currency":"brl","current_period_end":"2026-12-03T12:30:00Z","current_period_start":"2026-11-03T12:30:00Z","customer":"cus_Nq4Tz8WbK2mXe6Ra","days_until_due":null,"default_payment_method":"pm_Ub9Gy5JtW3hCz7Fk","ended_at":null,"id":"sub_Jf3Yh7UaD5qVs9Me","items":{"data":[{"amount_discount":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"created_at":"2026-11-03T12:30:00Z","currency":"brl","id":"si_Wd6Ke3ZpT9sBn4Hx","metadata":{},"object":"subscription_item","position":0,"price":"price_Lw2Fj6QzC8eMh4Ts","price_data":null,"product":"prod_Gv4Ax8DnP2kSu6Wc","quantity":1,"recurring":{"interval":"month","interval_count":1},"subscription":"sub_Jf3Yh7UaD5qVs9Me","unit_amount":15990,"updated_at":null}],"has_more":false,"object":"list","url":"/v1/subscription-items?subscription=sub_Jf3Yh7UaD5qVs9Me"},"latest_invoice":"inv_Bk5Wn9SeH4rZc2Gt","livemode":false,"metadata":{},"next_billing_at":"2026-12-03T12:30:00Z","object":"subscription","pause_collection":null,"payment_settings":{},"pending_setup_intent":null,"pending_update":null,"start_date":"2026-11-03T12:30:00Z","status":"active","trial_end":null,"trial_settings":{"end_behavior":{"missing_payment_method":"create_invoice"}},"trial_start":null,"updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"subscription.created"}"#),
    ("subscription.resumed", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"billing_cycle_anchor":"2026-11-03T12:30:00Z","billing_mode":{"type":"classic"},"cancel_at":null,"cancel_at_period_end":false,"canceled_at":null,"cancellation_details":{"comment":null,"feedback":null,"reason":null},"collection_method":"charge_automatically","created_at":"2026-11-03T12:30:00Z","currency":"brl","current_period_end":"2026-12-03T12:30:00Z","current_period_start":"2026-11-03T12:30:00Z","customer":"cus_Nq4Tz8WbK2mXe6Ra","days_until_due":null,"default_payment_method":"pm_Ub9Gy5JtW3hCz7Fk","ended_at":null,"id":"sub_Jf3Yh7UaD5qVs9Me","items":{"data":[{"amount_discount":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"created_at":"2026-11-03T12:30:00Z","currency":"brl","id":"si_Wd6Ke3ZpT9sBn4Hx","metadata":{},"object":"subscription_item","position":0,"price":"price_Lw2Fj6QzC8eMh4Ts","price_data":null,"product":"prod_Gv4Ax8DnP2kSu6Wc","quantity":1,"recurring":{"interval":"month","interval_count":1},"subscription":"sub_Jf3Yh7UaD5qVs9Me","unit_amount":15990,"updated_at":null}],"has_more":false,"object":"list","url":"/v1/subscription-items?subscription=sub_Jf3Yh7UaD5qVs9Me"},"latest_invoice":"inv_Bk5Wn9SeH4rZc2Gt","livemode":false,"metadata":{},"next_billing_at":"2026-12-03T12:30:00Z","object":"subscription","pause_collection":null,"payment_settings":{},"pending_setup_intent":null,"pending_update":null,"resumed_at":"2026-11-03T12:30:05Z","start_date":"2026-11-03T12:30:00Z","status":"active","trial_end":null,"trial_settings":{"end_behavior":{"missing_payment_method":"create_invoice"}},"trial_start":null,"updated_at":null},"previous_attributes":{"status":"paused"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"subscription.resumed"}"#),
    ("subscription.trial.will.end", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"billing_cycle_anchor":"2026-11-03T12:30:00Z","billing_mode":{"type":"classic"},"cancel_at":null,"cancel_at_period_end":false,"canceled_at":null,"cancellation_details":{"comment":null,"feedback":null,"reason":null},"collection_method":"charge_automatically","created_at":"2026-11-03T12:30:00Z","currency":"brl","current_period_end":"2026-12-03T12:30:00Z","current_period_start":"2026-11-03T12:30:00Z","customer":"cus_Nq4Tz8WbK2mXe6Ra","days_until_due":null,"default_payment_method":"pm_Ub9Gy5JtW3hCz7Fk","ended_at":null,"id":"sub_Jf3Yh7UaD5qVs9Me","items":{"data":[{"amount_discount":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"created_at":"2026-11-03T12:30:00Z","currency":"brl","id":"si_Wd6Ke3ZpT9sBn4Hx","metadata":{},"object":"subscription_item","position":0,"price":"price_Lw2Fj6QzC8eMh4Ts","price_data":null,"product":"prod_Gv4Ax8DnP2kSu6Wc","quantity":1,"recurring":{"interval":"month","interval_count":1},"subscription":"sub_Jf3Yh7UaD5qVs9Me","unit_amount":15990,"updated_at":null}],"has_more":false,"object":"list","url":"/v1/subscription-items?subscription=sub_Jf3Yh7UaD5qVs9Me"},"latest_invoice":"inv_Bk5Wn9SeH4rZc2Gt","livemode":false,"metadata":{},"next_billing_at":"2026-12-03T12:30:00Z","object":"subscription","pause_collection":null,"payment_settings":{},"pending_setup_intent":null,"pending_update":null,"start_date":"2026-11-03T12:30:00Z","status":"trialing","trial_end":"2026-11-06T12:30:00Z","trial_settings":{"end_behavior":{"missing_payment_method":"create_invoice"}},"trial_start":"2026-10-30T12:30:00Z","updated_at":null}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"subscription.trial.will.end"}"#),
    ("subscription.updated", r#"{"created_at":"2026-11-03T12:30:00Z","data":{"object":{"billing_cycle_anchor":"2026-11-03T12:30:00Z","billing_mode":{"type":"classic"},"cancel_at":null,"cancel_at_period_end":false,"canceled_at":null,"cancellation_details":{"comment":null,"feedback":null,"reason":null},"collection_method":"charge_automatically","created_at":"2026-11-03T12:30:00Z","currency":"brl","current_period_end":"2026-12-03T12:30:00Z","current_period_start":"2026-11-03T12:30:00Z","customer":"cus_Nq4Tz8WbK2mXe6Ra","days_until_due":null,"default_payment_method":"pm_Ub9Gy5JtW3hCz7Fk","ended_at":null,"id":"sub_Jf3Yh7UaD5qVs9Me","items":{"data":[{"amount_discount":0,"amount_subtotal":15990,"amount_tax":0,"amount_total":15990,"created_at":"2026-11-03T12:30:00Z","currency":"brl","id":"si_Wd6Ke3ZpT9sBn4Hx","metadata":{},"object":"subscription_item","position":0,"price":"price_Lw2Fj6QzC8eMh4Ts","price_data":null,"product":"prod_Gv4Ax8DnP2kSu6Wc","quantity":1,"recurring":{"interval":"month","interval_count":1},"subscription":"sub_Jf3Yh7UaD5qVs9Me","unit_amount":15990,"updated_at":null}],"has_more":false,"object":"list","url":"/v1/subscription-items?subscription=sub_Jf3Yh7UaD5qVs9Me"},"latest_invoice":"inv_Bk5Wn9SeH4rZc2Gt","livemode":false,"metadata":{},"next_billing_at":"2026-12-03T12:30:00Z","object":"subscription","pause_collection":null,"payment_settings":{},"pending_setup_intent":null,"pending_update":null,"start_date":"2026-11-03T12:30:00Z","status":"active","trial_end":null,"trial_settings":{"end_behavior":{"missing_payment_method":"create_invoice"}},"trial_start":null,"updated_at":null},"previous_attributes":{"status":"incomplete"}},"id":"evt_sample","livemode":false,"object":"event","organization":"org_Sy6Mc2VgL8fBq4Zu","request":{"id":null},"type":"subscription.updated"}"#),
];
