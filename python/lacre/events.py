# Generated from core/ by `make generate`. Do not edit.
"""Chargefy's events and resources, for the type checker. At run time they are plain dicts.

Chargefy may send types, fields and values that are not here, and lacre passes them through.
"""

from typing import Any, Generic, Literal, NotRequired, TypeAlias, TypedDict, TypeVar

_Type = TypeVar("_Type", bound=str)
_Object = TypeVar("_Object")


class EventData(TypedDict, Generic[_Object]):
    object: _Object
    previous_attributes: NotRequired[dict[str, Any] | None]


class EventRequest(TypedDict):
    id: NotRequired[str | None]


class Envelope(TypedDict, Generic[_Type, _Object]):
    id: str
    object: Literal["event"]
    created_at: str
    data: EventData[_Object]
    livemode: bool
    organization: NotRequired[str | None]
    request: NotRequired[EventRequest | None]
    type: _Type


class Address(TypedDict):
    city: str
    country: str
    line1: str
    line2: str | None
    postal_code: str
    state: str


class AmountDetails(TypedDict):
    installment_interest: NotRequired[int]
    subtotal: NotRequired[int]
    total: NotRequired[int]


class BillingDetails(TypedDict):
    address: Any
    email: str | None
    name: str
    phone: str | None


class BillingMode(TypedDict):
    type: Literal["classic"] | str


class BrandingSettings(TypedDict):
    appearance: NotRequired[dict[str, Any] | None]


class CancellationDetails(TypedDict):
    comment: str | None
    feedback: str | None
    reason: str | None


class Card(TypedDict):
    brand: str
    exp_month: int
    exp_year: int
    installments: NotRequired[Any]
    last4: str


class Charge(TypedDict):
    amount: int
    amount_captured: int
    amount_refunded: int
    billing_details: dict[str, Any]
    captured: bool
    created_at: str
    currency: str
    customer: str | None
    description: str | None
    disputed: bool
    id: str
    invoice: str | None
    livemode: bool
    metadata: dict[str, str]
    number: NotRequired[str]
    object: Literal["charge"] | str
    paid: bool
    payment_error: "PaymentError | None"
    payment_intent: str
    payment_method: str | None
    payment_method_details: "PaymentMethodDetails"
    receipt_url: str | None
    refunded: bool
    refunds: "RefundList"
    status: Literal["succeeded", "pending", "processing", "failed", "canceled"] | str
    updated_at: str | None


class CheckoutExperience(TypedDict):
    success_redirect: NotRequired["SuccessRedirect | None"]


class CheckoutSession(TypedDict):
    allow_discount_codes: bool
    amount_discount: int
    amount_subtotal: int
    amount_tax: int
    amount_total: int
    branding_settings: Any
    cancel_url: str | None
    checkout_experience: NotRequired["CheckoutExperience"]
    client_secret: str | None
    created_at: str
    currency: str
    customer: str | None
    customer_document: str | None
    customer_document_type: Literal["cpf"] | str | None
    customer_email: str | None
    customer_name: str | None
    discount: Any
    expires_at: str
    id: str
    invoice_creation: bool
    line_items: list[dict[str, Any]]
    livemode: bool
    metadata: dict[str, str]
    mode: Literal["payment"] | str
    object: Literal["checkout.session"] | str
    payment_data: "PaymentData | None"
    payment_method_options: "PaymentMethodOptions"
    payment_method_types: list[Literal["credit_card", "pix", "boleto"] | str]
    payment_status: Literal["unpaid", "paid", "no_payment_required"] | str
    require_billing_address: bool
    require_document: bool
    require_phone: bool
    status: Literal["open", "expired"] | str
    submit_type: Literal["auto"] | str
    subscription: Any
    success_url: str | None
    template: Any
    url: str


class CreditCardOptions(TypedDict):
    installments: "Installments"


class Customer(TypedDict):
    billing_address: "Address | None"
    billing_name: str | None
    created_at: str
    document: str | None
    document_type: Literal["cpf"] | str | None
    email: str | None
    id: str
    livemode: bool
    metadata: dict[str, str]
    name: str | None
    object: Literal["customer"] | str
    phone: str | None
    trade_name: NotRequired[str | None]
    updated_at: str | None


class Installments(TypedDict):
    amount_subtotal: NotRequired[int]
    amount_total: NotRequired[int]
    count: NotRequired[int]
    has_interest: bool
    interest_amount: NotRequired[int]
    max_count: NotRequired[int]


class Interest(TypedDict):
    percent_per_month: float


class Invoice(TypedDict):
    allow_late_payment: bool
    amount_credit_balance_applied: int
    amount_discount: int
    amount_due: int
    amount_due_now: int
    amount_paid: int
    amount_remaining: int
    amount_subtotal: int
    amount_tax: int
    amount_total: int
    attempt_count: NotRequired[int]
    billing_reason: Literal["manual", "subscription_cycle"] | str | None
    collection_method: Literal["charge_automatically", "send_invoice"] | str
    created_at: str
    currency: str
    customer: str | None
    customer_billing_address: dict[str, Any]
    customer_billing_name: str | None
    customer_document: str | None
    customer_document_type: Literal["cpf"] | str | None
    customer_email: str | None
    customer_name: str | None
    default_payment_method: str | None
    description: str | None
    due_date: str | None
    ending_balance: int
    hosted_invoice_url: str | None
    id: str
    interest: "Interest | None"
    interest_amount: float | None
    invoice_pdf_url: str | None
    late_fee: "LateFee | None"
    late_fee_amount: float | None
    latest_charge: str | None
    line_items: "list[InvoiceLineItem]"
    livemode: bool
    marked_uncollectible_at: str | None
    metadata: dict[str, str]
    next_payment_attempt: NotRequired[str | None]
    number: str | None
    object: Literal["invoice"] | str
    paid_at: str | None
    payment_intent: str | None
    payment_method_types: list[str]
    payments: "ObjectList"
    starting_balance: int
    statement_descriptor: str | None
    status: Literal["open", "draft", "paid", "uncollectible", "void"] | str
    subscription: NotRequired[str | None]
    updated_at: NotRequired[str | None]


class InvoiceLineItem(TypedDict):
    amount_discount: int
    amount_subtotal: int
    amount_tax: int
    amount_total: int
    currency: str
    description: str | None
    discountable: bool
    id: str
    metadata: dict[str, str]
    object: Literal["invoice_line_item"] | str
    period_end: str | None
    period_start: str | None
    position: int
    price: str | None
    price_data: dict[str, Any] | None
    product: str | None
    proration: bool
    proration_details: dict[str, Any]
    quantity: int
    recurring_interval: Literal["month", "day", "week", "year"] | str | None
    recurring_interval_count: int | None
    subscription_item: str | None
    unit_amount: int


class ItemRecurring(TypedDict):
    interval: Literal["month", "day", "week", "year"] | str
    interval_count: int


class LateFee(TypedDict):
    type: Literal["percentage"] | str
    value: float


class NextAction(TypedDict):
    boleto_display_details: NotRequired[dict[str, Any]]
    pix_display_qr_code: NotRequired[dict[str, Any]]


class ObjectList(TypedDict):
    data: list[dict[str, Any]]
    has_more: bool
    object: Literal["list"] | str
    url: str


class Organization(TypedDict):
    branding_settings: NotRequired["BrandingSettings | None"]
    id: str
    metadata: NotRequired[dict[str, str]]
    object: Literal["organization"] | str
    requirements: NotRequired["Requirements | None"]


class PaymentData(TypedDict):
    barcode: NotRequired[str]
    digitable_line: NotRequired[str]
    due_date: NotRequired[str]
    payment_method: NotRequired[str]
    pdf_url: NotRequired[str]
    status: NotRequired[str]


class PaymentError(TypedDict):
    advice_code: NotRequired[str | None]
    category: Literal["issuer_declined", "invalid", "processing_error", "blocked"] | str
    code: str
    message: str


class PaymentIntent(TypedDict):
    amount: int
    amount_capturable: int
    amount_details: "AmountDetails"
    amount_received: int
    canceled_at: str | None
    cancellation_reason: Literal["duplicate", "fraudulent", "requested_by_customer", "abandoned"] | str | None
    capture_method: Literal["automatic", "manual"] | str
    client_secret: str
    confirmation_method: Literal["automatic"] | str
    created_at: str
    currency: str
    customer: str | None
    id: str
    invoice: str | None
    last_payment_error: "PaymentError | None"
    latest_charge: str | None
    livemode: bool
    metadata: dict[str, str]
    next_action: "NextAction | None"
    number: NotRequired[str]
    object: Literal["payment_intent"] | str
    payment_method: str | None
    payment_method_options: "PaymentMethodOptions"
    payment_method_types: list[Literal["credit_card", "pix", "boleto"] | str]
    setup_future_usage: Any
    status: Literal["succeeded", "pending", "requires_capture", "requires_payment_method", "requires_action", "processing", "canceled", "failed"] | str
    updated_at: str | None


class PaymentLink(TypedDict):
    created_at: str
    id: str
    is_active: bool
    livemode: NotRequired[bool]
    metadata: dict[str, str]
    object: Literal["payment_link"] | str
    updated_at: str | None


class PaymentMethod(TypedDict):
    billing_details: "BillingDetails"
    card: "Card"
    created_at: str
    customer: str | None
    id: str
    livemode: bool
    metadata: dict[str, str]
    object: Literal["payment_method"] | str
    type: Literal["credit_card"] | str
    updated_at: str | None


class PaymentMethodDetails(TypedDict):
    card: NotRequired["Card"]
    type: NotRequired[Literal["credit_card", "pix", "boleto"] | str]


class PaymentMethodOptions(TypedDict):
    credit_card: NotRequired["CreditCardOptions"]


class Price(TypedDict):
    created_at: str
    currency: str
    id: str
    is_active: bool
    livemode: bool
    metadata: dict[str, str]
    name: str | None
    object: Literal["price"] | str
    product: str
    recurring: NotRequired["Recurring | None"]
    tax_behavior: Literal["unspecified", "inclusive", "exclusive"] | str
    type: Literal["recurring", "one_time"] | str
    unit_amount: int
    updated_at: str | None


class Product(TypedDict):
    created_at: str
    default_price: str | None
    description: str | None
    id: str
    image_url: str | None
    is_active: bool
    is_tax_applicable: bool
    livemode: bool
    metadata: dict[str, str]
    name: str
    object: Literal["product"] | str
    prices: "list[Price]"
    updated_at: str | None


class Receivable(TypedDict):
    amount: int
    charge: str
    created_at: str
    currency: str
    expected_at: str
    id: str
    installment: int
    livemode: bool
    metadata: dict[str, str]
    object: Literal["receivable"] | str
    organization: str
    payment_intent: str
    platform: Any
    recipient: Literal["organization"] | str
    settled_at: str | None
    source_organization: str
    status: Literal["pending", "paid", "canceled", "refunded"] | str
    type: Literal["principal"] | str
    updated_at: str | None


class Recurring(TypedDict):
    interval: Literal["month", "day", "week", "year"] | str
    interval_count: int
    trial_period_days: int | None
    usage_type: Literal["licensed"] | str


class Refund(TypedDict):
    amount: int
    balance_transaction: Any
    charge: str
    created_at: str
    currency: str
    customer: str | None
    description: str | None
    destination_details: Any
    failure_balance_transaction: Any
    failure_reason: Literal["unknown"] | str | None
    id: str
    instructions_email: str | None
    livemode: bool
    metadata: dict[str, str]
    next_action: Any
    object: Literal["refund"] | str
    payment_intent: str
    pending_reason: Literal["processing"] | str | None
    reason: Literal["duplicate", "fraudulent", "requested_by_customer"] | str | None
    receipt_number: str | None
    source_transfer_reversal: Any
    status: Literal["pending", "succeeded", "failed"] | str
    transfer_reversal: Any
    updated_at: str | None


class RefundList(TypedDict):
    data: "list[Refund]"
    has_more: bool
    object: Literal["list"] | str
    url: str


class Requirements(TypedDict):
    errors: NotRequired[Any]
    missing: NotRequired[Any]
    pending_verification: NotRequired[Any]


class Subscription(TypedDict):
    billing_cycle_anchor: str
    billing_mode: "BillingMode"
    cancel_at: str | None
    cancel_at_period_end: bool
    canceled_at: str | None
    cancellation_details: "CancellationDetails"
    collection_method: Literal["charge_automatically", "send_invoice"] | str
    created_at: str
    currency: str
    current_period_end: str | None
    current_period_start: str | None
    customer: str
    days_until_due: int | None
    default_payment_method: str | None
    discount: NotRequired[Any]
    ended_at: str | None
    id: str
    installments: NotRequired[float | None]
    items: "SubscriptionItemList"
    latest_invoice: str | None
    livemode: bool
    metadata: dict[str, str]
    next_billing_at: str | None
    object: Literal["subscription"] | str
    pause_collection: Any
    payment_settings: dict[str, Any]
    pending_setup_intent: Any
    pending_update: Any
    resumed_at: NotRequired[str | None]
    schedule: NotRequired[Any]
    schedule_phase_index: NotRequired[Any]
    start_date: str | None
    status: Literal["active", "incomplete", "incomplete_expired", "trialing", "past_due", "canceled", "unpaid", "paused"] | str
    trial_end: str | None
    trial_settings: "TrialSettings"
    trial_start: str | None
    updated_at: str | None


class SubscriptionItem(TypedDict):
    amount_discount: int
    amount_subtotal: int
    amount_tax: int
    amount_total: int
    created_at: str
    currency: str
    id: str
    metadata: dict[str, str]
    object: Literal["subscription_item"] | str
    position: int
    price: str | None
    price_data: dict[str, Any] | None
    product: str | None
    quantity: int
    recurring: "ItemRecurring"
    subscription: str
    unit_amount: int
    updated_at: str | None


class SubscriptionItemList(TypedDict):
    data: "list[SubscriptionItem]"
    has_more: bool
    object: Literal["list"] | str
    url: str


class SuccessRedirect(TypedDict):
    delay_seconds: NotRequired[int]
    type: Literal["automatic", "manual"] | str


class TrialEndBehavior(TypedDict):
    missing_payment_method: Literal["create_invoice", "pause"] | str


class TrialSettings(TypedDict):
    end_behavior: "TrialEndBehavior"


ChargeFailedEvent: TypeAlias = Envelope[Literal["charge.failed"], Charge]
ChargeRefundedEvent: TypeAlias = Envelope[Literal["charge.refunded"], Charge]
ChargeSucceededEvent: TypeAlias = Envelope[Literal["charge.succeeded"], Charge]
ChargeUpdatedEvent: TypeAlias = Envelope[Literal["charge.updated"], Charge]
CheckoutSessionAsyncPaymentFailedEvent: TypeAlias = Envelope[Literal["checkout.session.async.payment.failed"], CheckoutSession]
CheckoutSessionAsyncPaymentSucceededEvent: TypeAlias = Envelope[Literal["checkout.session.async.payment.succeeded"], CheckoutSession]
CheckoutSessionCompletedEvent: TypeAlias = Envelope[Literal["checkout.session.completed"], CheckoutSession]
CheckoutSessionCreatedEvent: TypeAlias = Envelope[Literal["checkout.session.created"], CheckoutSession]
CheckoutSessionExpiredEvent: TypeAlias = Envelope[Literal["checkout.session.expired"], CheckoutSession]
CustomerCreatedEvent: TypeAlias = Envelope[Literal["customer.created"], Customer]
CustomerDeletedEvent: TypeAlias = Envelope[Literal["customer.deleted"], Customer]
CustomerUpdatedEvent: TypeAlias = Envelope[Literal["customer.updated"], Customer]
InvoiceCreatedEvent: TypeAlias = Envelope[Literal["invoice.created"], Invoice]
InvoicePaidEvent: TypeAlias = Envelope[Literal["invoice.paid"], Invoice]
InvoicePaymentFailedEvent: TypeAlias = Envelope[Literal["invoice.payment.failed"], Invoice]
InvoiceVoidedEvent: TypeAlias = Envelope[Literal["invoice.voided"], Invoice]
OrganizationReviewRequiredEvent: TypeAlias = Envelope[Literal["organization.review.required"], dict[str, Any]]
OrganizationReviewSubmittedEvent: TypeAlias = Envelope[Literal["organization.review.submitted"], dict[str, Any]]
OrganizationUpdatedEvent: TypeAlias = Envelope[Literal["organization.updated"], Organization]
PaymentIntentFailedEvent: TypeAlias = Envelope[Literal["payment.intent.failed"], PaymentIntent]
PaymentIntentSucceededEvent: TypeAlias = Envelope[Literal["payment.intent.succeeded"], PaymentIntent]
PaymentLinkCreatedEvent: TypeAlias = Envelope[Literal["payment.link.created"], PaymentLink]
PaymentMethodAttachedEvent: TypeAlias = Envelope[Literal["payment.method.attached"], PaymentMethod]
PaymentMethodDetachedEvent: TypeAlias = Envelope[Literal["payment.method.detached"], PaymentMethod]
PaymentMethodUpdatedEvent: TypeAlias = Envelope[Literal["payment.method.updated"], PaymentMethod]
PriceCreatedEvent: TypeAlias = Envelope[Literal["price.created"], Price]
PriceUpdatedEvent: TypeAlias = Envelope[Literal["price.updated"], Price]
ProductUpdatedEvent: TypeAlias = Envelope[Literal["product.updated"], Product]
ReceivableCanceledEvent: TypeAlias = Envelope[Literal["receivable.canceled"], Receivable]
ReceivableCreatedEvent: TypeAlias = Envelope[Literal["receivable.created"], Receivable]
ReceivableRefundedEvent: TypeAlias = Envelope[Literal["receivable.refunded"], Receivable]
RefundCreatedEvent: TypeAlias = Envelope[Literal["refund.created"], Refund]
RefundFailedEvent: TypeAlias = Envelope[Literal["refund.failed"], Refund]
RefundUpdatedEvent: TypeAlias = Envelope[Literal["refund.updated"], Refund]
SubscriptionCanceledEvent: TypeAlias = Envelope[Literal["subscription.canceled"], Subscription]
SubscriptionCreatedEvent: TypeAlias = Envelope[Literal["subscription.created"], Subscription]
SubscriptionResumedEvent: TypeAlias = Envelope[Literal["subscription.resumed"], Subscription]
SubscriptionTrialWillEndEvent: TypeAlias = Envelope[Literal["subscription.trial.will.end"], Subscription]
SubscriptionUpdatedEvent: TypeAlias = Envelope[Literal["subscription.updated"], Subscription]

Event: TypeAlias = (
    ChargeFailedEvent
    | ChargeRefundedEvent
    | ChargeSucceededEvent
    | ChargeUpdatedEvent
    | CheckoutSessionAsyncPaymentFailedEvent
    | CheckoutSessionAsyncPaymentSucceededEvent
    | CheckoutSessionCompletedEvent
    | CheckoutSessionCreatedEvent
    | CheckoutSessionExpiredEvent
    | CustomerCreatedEvent
    | CustomerDeletedEvent
    | CustomerUpdatedEvent
    | InvoiceCreatedEvent
    | InvoicePaidEvent
    | InvoicePaymentFailedEvent
    | InvoiceVoidedEvent
    | OrganizationReviewRequiredEvent
    | OrganizationReviewSubmittedEvent
    | OrganizationUpdatedEvent
    | PaymentIntentFailedEvent
    | PaymentIntentSucceededEvent
    | PaymentLinkCreatedEvent
    | PaymentMethodAttachedEvent
    | PaymentMethodDetachedEvent
    | PaymentMethodUpdatedEvent
    | PriceCreatedEvent
    | PriceUpdatedEvent
    | ProductUpdatedEvent
    | ReceivableCanceledEvent
    | ReceivableCreatedEvent
    | ReceivableRefundedEvent
    | RefundCreatedEvent
    | RefundFailedEvent
    | RefundUpdatedEvent
    | SubscriptionCanceledEvent
    | SubscriptionCreatedEvent
    | SubscriptionResumedEvent
    | SubscriptionTrialWillEndEvent
    | SubscriptionUpdatedEvent
)
