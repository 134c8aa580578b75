// Generated from core/ by `make generate`. Do not edit.

/** The known values, for completion. Chargefy may send others. */
type Open<Known extends string> = Known | (string & {});

export interface Address {
  city: string;
  country: string;
  line1: string;
  line2: string | null;
  postal_code: string;
  state: string;
}

export interface AmountDetails {
  installment_interest?: number;
  subtotal?: number;
  total?: number;
}

export interface BillingDetails {
  address: unknown;
  email: string | null;
  name: string;
  phone: string | null;
}

export interface BillingMode {
  type: Open<"classic">;
}

export interface BrandingSettings {
  appearance?: Record<string, unknown> | null;
}

export interface CancellationDetails {
  comment: string | null;
  feedback: string | null;
  reason: string | null;
}

export interface Card {
  brand: string;
  exp_month: number;
  exp_year: number;
  installments?: unknown;
  last4: string;
}

export interface Charge {
  amount: number;
  amount_captured: number;
  amount_refunded: number;
  billing_details: Record<string, unknown>;
  captured: boolean;
  created_at: string;
  currency: string;
  customer: string | null;
  description: string | null;
  disputed: boolean;
  id: string;
  invoice: string | null;
  livemode: boolean;
  metadata: Record<string, string>;
  number?: string;
  object: Open<"charge">;
  paid: boolean;
  payment_error: PaymentError | null;
  payment_intent: string;
  payment_method: string | null;
  payment_method_details: PaymentMethodDetails;
  receipt_url: string | null;
  refunded: boolean;
  refunds: RefundList;
  status: Open<"succeeded" | "pending" | "processing" | "failed" | "canceled">;
  updated_at: string | null;
}

export interface CheckoutExperience {
  success_redirect?: SuccessRedirect | null;
}

export interface CheckoutSession {
  allow_discount_codes: boolean;
  amount_discount: number;
  amount_subtotal: number;
  amount_tax: number;
  amount_total: number;
  branding_settings: unknown;
  cancel_url: string | null;
  checkout_experience?: CheckoutExperience;
  client_secret: string | null;
  created_at: string;
  currency: string;
  customer: string | null;
  customer_document: string | null;
  customer_document_type: Open<"cpf"> | null;
  customer_email: string | null;
  customer_name: string | null;
  discount: unknown;
  expires_at: string;
  id: string;
  invoice_creation: boolean;
  line_items: Record<string, unknown>[];
  livemode: boolean;
  metadata: Record<string, string>;
  mode: Open<"payment">;
  object: Open<"checkout.session">;
  payment_data: PaymentData | null;
  payment_method_options: PaymentMethodOptions;
  payment_method_types: Open<"credit_card" | "pix" | "boleto">[];
  payment_status: Open<"unpaid" | "paid" | "no_payment_required">;
  require_billing_address: boolean;
  require_document: boolean;
  require_phone: boolean;
  status: Open<"open" | "expired">;
  submit_type: Open<"auto">;
  subscription: unknown;
  success_url: string | null;
  template: unknown;
  url: string;
}

export interface CreditCardOptions {
  installments: Installments;
}

export interface Customer {
  billing_address: Address | null;
  billing_name: string | null;
  created_at: string;
  document: string | null;
  document_type: Open<"cpf"> | null;
  email: string | null;
  id: string;
  livemode: boolean;
  metadata: Record<string, string>;
  name: string | null;
  object: Open<"customer">;
  phone: string | null;
  trade_name?: string | null;
  updated_at: string | null;
}

export interface Installments {
  amount_subtotal?: number;
  amount_total?: number;
  count?: number;
  has_interest: boolean;
  interest_amount?: number;
  max_count?: number;
}

export interface Interest {
  percent_per_month: number;
}

export interface Invoice {
  allow_late_payment: boolean;
  amount_credit_balance_applied: number;
  amount_discount: number;
  amount_due: number;
  amount_due_now: number;
  amount_paid: number;
  amount_remaining: number;
  amount_subtotal: number;
  amount_tax: number;
  amount_total: number;
  attempt_count?: number;
  billing_reason: Open<"manual" | "subscription_cycle"> | null;
  collection_method: Open<"charge_automatically" | "send_invoice">;
  created_at: string;
  currency: string;
  customer: string | null;
  customer_billing_address: Record<string, unknown>;
  customer_billing_name: string | null;
  customer_document: string | null;
  customer_document_type: Open<"cpf"> | null;
  customer_email: string | null;
  customer_name: string | null;
  default_payment_method: string | null;
  description: string | null;
  due_date: string | null;
  ending_balance: number;
  hosted_invoice_url: string | null;
  id: string;
  interest: Interest | null;
  interest_amount: number | null;
  invoice_pdf_url: string | null;
  late_fee: LateFee | null;
  late_fee_amount: number | null;
  latest_charge: string | null;
  line_items: InvoiceLineItem[];
  livemode: boolean;
  marked_uncollectible_at: string | null;
  metadata: Record<string, string>;
  next_payment_attempt?: string | null;
  number: string | null;
  object: Open<"invoice">;
  paid_at: string | null;
  payment_intent: string | null;
  payment_method_types: string[];
  payments: ObjectList;
  starting_balance: number;
  statement_descriptor: string | null;
  status: Open<"open" | "draft" | "paid" | "uncollectible" | "void">;
  subscription?: string | null;
  updated_at?: string | null;
}

export interface InvoiceLineItem {
  amount_discount: number;
  amount_subtotal: number;
  amount_tax: number;
  amount_total: number;
  currency: string;
  description: string | null;
  discountable: boolean;
  id: string;
  metadata: Record<string, string>;
  object: Open<"invoice_line_item">;
  period_end: string | null;
  period_start: string | null;
  position: number;
  price: string | null;
  price_data: Record<string, unknown> | null;
  product: string | null;
  proration: boolean;
  proration_details: Record<string, unknown>;
  quantity: number;
  recurring_interval: Open<"month" | "day" | "week" | "year"> | null;
  recurring_interval_count: number | null;
  subscription_item: string | null;
  unit_amount: number;
}

export interface ItemRecurring {
  interval: Open<"month" | "day" | "week" | "year">;
  interval_count: number;
}

export interface LateFee {
  type: Open<"percentage">;
  value: number;
}

export interface NextAction {
  boleto_display_details?: Record<string, unknown>;
  pix_display_qr_code?: Record<string, unknown>;
}

export interface ObjectList {
  data: Record<string, unknown>[];
  has_more: boolean;
  object: Open<"list">;
  url: string;
}

export interface Organization {
  branding_settings?: BrandingSettings | null;
  id: string;
  metadata?: Record<string, string>;
  object: Open<"organization">;
  requirements?: Requirements | null;
}

export interface PaymentData {
  barcode?: string;
  digitable_line?: string;
  due_date?: string;
  payment_method?: string;
  pdf_url?: string;
  status?: string;
}

export interface PaymentError {
  advice_code?: string | null;
  category: Open<"issuer_declined" | "invalid" | "processing_error" | "blocked">;
  code: string;
  message: string;
}

export interface PaymentIntent {
  amount: number;
  amount_capturable: number;
  amount_details: AmountDetails;
  amount_received: number;
  canceled_at: string | null;
  cancellation_reason: Open<"duplicate" | "fraudulent" | "requested_by_customer" | "abandoned"> | null;
  capture_method: Open<"automatic" | "manual">;
  client_secret: string;
  confirmation_method: Open<"automatic">;
  created_at: string;
  currency: string;
  customer: string | null;
  id: string;
  invoice: string | null;
  last_payment_error: PaymentError | null;
  latest_charge: string | null;
  livemode: boolean;
  metadata: Record<string, string>;
  next_action: NextAction | null;
  number?: string;
  object: Open<"payment_intent">;
  payment_method: string | null;
  payment_method_options: PaymentMethodOptions;
  payment_method_types: Open<"credit_card" | "pix" | "boleto">[];
  setup_future_usage: unknown;
  status: Open<"succeeded" | "pending" | "requires_capture" | "requires_payment_method" | "requires_action" | "processing" | "canceled" | "failed">;
  updated_at: string | null;
}

export interface PaymentLink {
  created_at: string;
  id: string;
  is_active: boolean;
  livemode?: boolean;
  metadata: Record<string, string>;
  object: Open<"payment_link">;
  updated_at: string | null;
}

export interface PaymentMethod {
  billing_details: BillingDetails;
  card: Card;
  created_at: string;
  customer: string | null;
  id: string;
  livemode: boolean;
  metadata: Record<string, string>;
  object: Open<"payment_method">;
  type: Open<"credit_card">;
  updated_at: string | null;
}

export interface PaymentMethodDetails {
  card?: Card;
  type?: Open<"credit_card" | "pix" | "boleto">;
}

export interface PaymentMethodOptions {
  credit_card?: CreditCardOptions;
}

export interface Price {
  created_at: string;
  currency: string;
  id: string;
  is_active: boolean;
  livemode: boolean;
  metadata: Record<string, string>;
  name: string | null;
  object: Open<"price">;
  product: string;
  recurring?: Recurring | null;
  tax_behavior: Open<"unspecified" | "inclusive" | "exclusive">;
  type: Open<"recurring" | "one_time">;
  unit_amount: number;
  updated_at: string | null;
}

export interface Product {
  created_at: string;
  default_price: string | null;
  description: string | null;
  id: string;
  image_url: string | null;
  is_active: boolean;
  is_tax_applicable: boolean;
  livemode: boolean;
  metadata: Record<string, string>;
  name: string;
  object: Open<"product">;
  prices: Price[];
  updated_at: string | null;
}

export interface Receivable {
  amount: number;
  charge: string;
  created_at: string;
  currency: string;
  expected_at: string;
  id: string;
  installment: number;
  livemode: boolean;
  metadata: Record<string, string>;
  object: Open<"receivable">;
  organization: string;
  payment_intent: string;
  platform: unknown;
  recipient: Open<"organization">;
  settled_at: string | null;
  source_organization: string;
  status: Open<"pending" | "paid" | "canceled" | "refunded">;
  type: Open<"principal">;
  updated_at: string | null;
}

export interface Recurring {
  interval: Open<"month" | "day" | "week" | "year">;
  interval_count: number;
  trial_period_days: number | null;
  usage_type: Open<"licensed">;
}

export interface Refund {
  amount: number;
  balance_transaction: unknown;
  charge: string;
  created_at: string;
  currency: string;
  customer: string | null;
  description: string | null;
  destination_details: unknown;
  failure_balance_transaction: unknown;
  failure_reason: Open<"unknown"> | null;
  id: string;
  instructions_email: string | null;
  livemode: boolean;
  metadata: Record<string, string>;
  next_action: unknown;
  object: Open<"refund">;
  payment_intent: string;
  pending_reason: Open<"processing"> | null;
  reason: Open<"duplicate" | "fraudulent" | "requested_by_customer"> | null;
  receipt_number: string | null;
  source_transfer_reversal: unknown;
  status: Open<"pending" | "succeeded" | "failed">;
  transfer_reversal: unknown;
  updated_at: string | null;
}

export interface RefundList {
  data: Refund[];
  has_more: boolean;
  object: Open<"list">;
  url: string;
}

export interface Requirements {
  errors?: unknown;
  missing?: unknown;
  pending_verification?: unknown;
}

export interface Subscription {
  billing_cycle_anchor: string;
  billing_mode: BillingMode;
  cancel_at: string | null;
  cancel_at_period_end: boolean;
  canceled_at: string | null;
  cancellation_details: CancellationDetails;
  collection_method: Open<"charge_automatically" | "send_invoice">;
  created_at: string;
  currency: string;
  current_period_end: string | null;
  current_period_start: string | null;
  customer: string;
  days_until_due: number | null;
  default_payment_method: string | null;
  discount?: unknown;
  ended_at: string | null;
  id: string;
  installments?: number | null;
  items: SubscriptionItemList;
  latest_invoice: string | null;
  livemode: boolean;
  metadata: Record<string, string>;
  next_billing_at: string | null;
  object: Open<"subscription">;
  pause_collection: unknown;
  payment_settings: Record<string, unknown>;
  pending_setup_intent: unknown;
  pending_update: unknown;
  resumed_at?: string | null;
  schedule?: unknown;
  schedule_phase_index?: unknown;
  start_date: string | null;
  status: Open<"active" | "incomplete" | "incomplete_expired" | "trialing" | "past_due" | "canceled" | "unpaid" | "paused">;
  trial_end: string | null;
  trial_settings: TrialSettings;
  trial_start: string | null;
  updated_at: string | null;
}

export interface SubscriptionItem {
  amount_discount: number;
  amount_subtotal: number;
  amount_tax: number;
  amount_total: number;
  created_at: string;
  currency: string;
  id: string;
  metadata: Record<string, string>;
  object: Open<"subscription_item">;
  position: number;
  price: string | null;
  price_data: Record<string, unknown> | null;
  product: string | null;
  quantity: number;
  recurring: ItemRecurring;
  subscription: string;
  unit_amount: number;
  updated_at: string | null;
}

export interface SubscriptionItemList {
  data: SubscriptionItem[];
  has_more: boolean;
  object: Open<"list">;
  url: string;
}

export interface SuccessRedirect {
  delay_seconds?: number;
  type: Open<"automatic" | "manual">;
}

export interface TrialEndBehavior {
  missing_payment_method: Open<"create_invoice" | "pause">;
}

export interface TrialSettings {
  end_behavior: TrialEndBehavior;
}

/** The `data.object` of each event type. */
export interface EventObjects {
  "charge.failed": Charge;
  "charge.refunded": Charge;
  "charge.succeeded": Charge;
  "charge.updated": Charge;
  "checkout.session.async.payment.failed": CheckoutSession;
  "checkout.session.async.payment.succeeded": CheckoutSession;
  "checkout.session.completed": CheckoutSession;
  "checkout.session.created": CheckoutSession;
  "checkout.session.expired": CheckoutSession;
  "customer.created": Customer;
  "customer.deleted": Customer;
  "customer.updated": Customer;
  "invoice.created": Invoice;
  "invoice.paid": Invoice;
  "invoice.payment.failed": Invoice;
  "invoice.voided": Invoice;
  "organization.review.required": Record<string, unknown>;
  "organization.review.submitted": Record<string, unknown>;
  "organization.updated": Organization;
  "payment.intent.failed": PaymentIntent;
  "payment.intent.succeeded": PaymentIntent;
  "payment.link.created": PaymentLink;
  "payment.method.attached": PaymentMethod;
  "payment.method.detached": PaymentMethod;
  "payment.method.updated": PaymentMethod;
  "price.created": Price;
  "price.updated": Price;
  "product.updated": Product;
  "receivable.canceled": Receivable;
  "receivable.created": Receivable;
  "receivable.refunded": Receivable;
  "refund.created": Refund;
  "refund.failed": Refund;
  "refund.updated": Refund;
  "subscription.canceled": Subscription;
  "subscription.created": Subscription;
  "subscription.resumed": Subscription;
  "subscription.trial.will.end": Subscription;
  "subscription.updated": Subscription;
}
