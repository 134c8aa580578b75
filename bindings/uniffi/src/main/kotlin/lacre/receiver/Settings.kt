package lacre

import java.time.Duration
import lacre.core.Gate
import lacre.core.receiverLimits

/** A builder's options, checked, with their defaults filled in. */
internal class Settings(options: Receiver.Builder) {
    val webhook = options.webhook ?: Webhook(emptyList())
    val store =
        options.store
            ?: throw invalidOption("store is required: a MemoryStore for one process, or a PostgresStore for more.")
    val namespace = options.namespace.orEmpty()
    val envelope = options.envelope
    val typeField = options.typeField
    val reporter = Reporter(options.onError, namespace)
    val limits = callCore {
        receiverLimits(namespace, store !is MemoryStore, options.lease?.inSeconds(), options.maxBodyBytes?.toDouble())
    }

    /** Null while the option is off. */
    val inboxRules = options.inboxRules?.also { if (store.inbox == null) throw Fault.NO_INBOX.error() }

    val inboxTable: InboxTable
        get() = store.inbox?.takeIf { inboxRules != null } ?: throw invalidOption("turn the inbox option on first.")

    private val livemode = options.livemode
    private val organization = options.organization

    fun gate(patterns: List<String>): Gate = callCore { Gate(envelope, typeField, livemode, organization, patterns) }
}

internal fun Duration.inSeconds(): Double = seconds + nano / 1e9
