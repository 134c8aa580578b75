package lacre

import com.fasterxml.jackson.databind.DeserializationFeature
import com.fasterxml.jackson.databind.JsonMappingException
import com.fasterxml.jackson.databind.ObjectMapper
import com.fasterxml.jackson.databind.ObjectReader
import com.fasterxml.jackson.databind.exc.InvalidDefinitionException
import java.io.IOException

internal object Json {
    val mapper: ObjectMapper =
        ObjectMapper()
            .findAndRegisterModules()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            // Or 159.90 would become 159 centavos.
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)

    /** Reads a `container<item>`. */
    fun readerFor(container: Class<*>, item: Class<*>): ObjectReader =
        mapper.readerFor(mapper.typeFactory.constructParametricType(container, item))

    /** Jackson's errors quote the payload, so only the field's path is kept. */
    fun <T> read(reader: ObjectReader, json: ByteArray): T =
        try {
            reader.readValue(json)
        } catch (error: InvalidDefinitionException) {
            throw invalidOption("Jackson cannot fill ${error.type?.rawClass?.name}. Use a record, or add its module.")
        } catch (error: IOException) {
            val path = (error as? JsonMappingException)?.path.orEmpty().map { it.fieldName ?: it.index }
            val place = if (path.isEmpty()) "the JSON" else mapper.writeValueAsString(path.joinToString("."))
            throw coded(
                "payload_not_json: $place does not fit ${reader.valueType.toCanonical()}. Use a class that fits."
            )
        }
}
