package lacre

/** The HTTP answer to a request. Its [outcome] is such as `handled`, `queued` or `duplicate`, or an error's code. */
data class Reply(val outcome: String, val status: Int, val headers: Map<String, String>, val body: String)

internal fun replyFor(outcome: String): Reply = REPLIES.getValue(outcome)

internal fun replyFor(outcome: String, header: Pair<String, String>): Reply =
    replyFor(outcome).run { copy(headers = headers + header) }
