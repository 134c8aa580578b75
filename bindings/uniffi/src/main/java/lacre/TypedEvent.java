package lacre;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Map;

/**
 * What a handler is given. Without the envelope, the resource is the whole body, and the only other fields are the id
 * and the type.
 */
@JsonIgnoreProperties(ignoreUnknown = true)
public record TypedEvent<T>(
        String id,
        String type,
        @JsonProperty("created_at") String createdAt,
        Boolean livemode,
        String organization,
        Request request,
        Data<T> data) {

    /** The API request that caused the event. */
    @JsonIgnoreProperties(ignoreUnknown = true)
    public record Request(String id) {}

    /** The resource as it was after the event, and the old values of the fields that changed. */
    @JsonIgnoreProperties(ignoreUnknown = true)
    public record Data<T>(T object, @JsonProperty("previous_attributes") Map<String, Object> previousAttributes) {}

    /** {@code data().object()}, whose name is a keyword in Kotlin. */
    public T resource() {
        return data.object();
    }

    /** Without the resource, which holds personal data. */
    @Override
    public String toString() {
        return "TypedEvent(" + id + ", " + type + ")";
    }
}
